FORGE := cargo run --release --quiet --
DEMO := demo

.PHONY: demo test lint bench corpus setup samples

# Builds the sample assets, then cooks and audits them.
demo:
	cargo run --release --quiet --bin make-samples -- $(DEMO)/assets
	$(FORGE) cook $(DEMO)/assets/props -o $(DEMO)/cooked/props
	$(FORGE) audit $(DEMO)/cooked/props --csv $(DEMO)/audit.csv
	$(FORGE) sim $(DEMO)/assets/avatars/figure.vrm --clip $(DEMO)/assets/avatars/walk.vrma --glb $(DEMO)/walk.glb
	$(FORGE) cook $(DEMO)/assets/avatars/figure.vrm --clip $(DEMO)/assets/avatars/walk.vrma -o $(DEMO)/cooked/avatars

test: setup samples
	cargo test --locked
	cargo run --quiet -- baseline --config fixtures/forge.toml

lint:
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings

# FORGE_CORPUS adds real assets. BENCH names sections.
bench:
	cargo bench --bench targets -- $(BENCH)

corpus:
	@test -d "$$FORGE_CORPUS" || { echo "Set FORGE_CORPUS to a folder of models." >&2; exit 2; }
	$(FORGE) cook "$$FORGE_CORPUS" -o target/corpus --prune
	$(FORGE) audit target/corpus --csv target/corpus.csv

setup:
	@sh .ci/setup

samples:
	cargo run --quiet --bin make-samples -- target/samples
