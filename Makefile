FORGE := cargo run --release --quiet --
DEMO := demo
PAGE := audit/report/page
FUZZ_SECONDS := 60
ARCHIVE = forge-$(shell cargo pkgid | sed 's/.*[@\#]//')-$(shell rustc --print host-tuple)

.PHONY: demo test lint bench corpus fuzz dist setup samples

# Builds the sample assets, then cooks and audits them.
demo:
	cargo run --release --quiet --bin make-samples -- $(DEMO)/assets
	$(FORGE) cook $(DEMO)/assets/props -o $(DEMO)/cooked/props
	$(FORGE) audit $(DEMO)/cooked/props --csv $(DEMO)/audit.csv
	$(FORGE) cook $(DEMO)/assets/tracks -o $(DEMO)/cooked/tracks --shape track --ball 0.1
	$(FORGE) audit $(DEMO)/cooked/props $(DEMO)/cooked/tracks --html $(DEMO)/report.html
	$(FORGE) sim $(DEMO)/assets/avatars/figure.vrm --clip $(DEMO)/assets/avatars/walk.vrma --glb $(DEMO)/walk.glb
	$(FORGE) cook $(DEMO)/assets/avatars/figure.vrm --clip $(DEMO)/assets/avatars/walk.vrma -o $(DEMO)/cooked/avatars

test: setup samples
	cargo test --locked
	cargo run --quiet -- baseline --config fixtures/forge.toml

lint:
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	rustfmt --edition 2024 --check fuzz/*.rs
	cd $(PAGE) && npm install --silent && npm run --silent check

# FORGE_CORPUS adds real assets. BENCH names sections.
bench:
	cargo bench --bench targets -- $(BENCH)

corpus:
	@test -d "$$FORGE_CORPUS" || { echo "Set FORGE_CORPUS to a folder of models." >&2; exit 2; }
	$(FORGE) cook "$$FORGE_CORPUS" -o target/corpus --prune
	$(FORGE) audit target/corpus --csv target/corpus.csv

# Needs `cargo install cargo-fuzz`. Each target starts from the files of its kind in this repository.
fuzz: samples
	mkdir -p fuzz/corpus/baseline fuzz/corpus/bytes fuzz/corpus/settings
	cp fixtures/baselines/target/samples/props/* fuzz/corpus/baseline
	cp target/samples/physics/* target/samples/avatars/*.vrma target/samples/props/wall.glb fuzz/corpus/bytes
	cp cli/commands/template.toml fixtures/forge.toml fuzz/corpus/settings
	for target in baseline bytes settings values; do \
		cargo fuzz run --dev --sanitizer none $$target -- -max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit; \
	done

dist:
	cargo build --release --locked --bin forge
	rm -rf dist/$(ARCHIVE) && mkdir -p dist/$(ARCHIVE)/completions
	cp -R target/release/forge$(if $(filter Windows_NT,$(OS)),.exe) README.md LICENSE docs dist/$(ARCHIVE)
	cp $(PAGE)/vendor/LICENSE dist/$(ARCHIVE)/LICENSE-three.js
	for shell in bash fish powershell zsh; do \
		dist/$(ARCHIVE)/forge completions $$shell > dist/$(ARCHIVE)/completions/forge.$$shell; \
	done
	tar -czf dist/$(ARCHIVE).tar.gz -C dist $(ARCHIVE)

setup:
	@sh .ci/setup

samples:
	cargo run --quiet --bin make-samples -- target/samples
