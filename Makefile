RELEASED := $(or $(CARGO_TARGET_DIR),target)/release
FORGE := $(RELEASED)/forge
BUILT := $(or $(CARGO_TARGET_DIR),target)/debug
DEMO := demo
PAGE := audit/report/page
VENV := target/venv
PEERS := target/peers
UNPACKED_GODOT := target/godot/godot
GODOT ?= $(or $(shell command -v godot),$(UNPACKED_GODOT))
PYTHON_FILES = $(shell find . \( -name '*.py' -o -name '*.pyi' \) -print -o \( -name target -o -name node_modules -o -name '.?*' \) -prune)
WINDOWS := x86_64-pc-windows-gnu
ARM := aarch64-unknown-linux-gnu
TEST_OTHER = FORGE_NATIVE=$(abspath $(BUILT))/forge $(VENV)/bin/pytest --quiet -p no:cacheprovider
# What `make dist` builds for.
TARGET ?= $(shell rustc --print host-tuple)
FUZZ_SECONDS := 60
ARCHIVE = forge-$(shell cargo pkgid | sed 's/.*[@\#]//')-$(TARGET)

.PHONY: demo test test-engines test-python test-windows test-arm lint bench docs corpus fuzz dist release setup samples

# Builds the sample assets, then cooks and audits them, and puts them in a Godot project.
demo: release
	$(RELEASED)/make-samples $(DEMO)/assets
	$(FORGE) cook $(DEMO)/assets/props -o $(DEMO)/cooked/props
	$(FORGE) audit $(DEMO)/cooked/props --csv $(DEMO)/audit.csv
	$(FORGE) cook $(DEMO)/assets/tracks -o $(DEMO)/cooked/tracks --shape track --ball 0.1
	@echo "The faulty samples are meant to fail, so that the report has something to show."
	$(FORGE) audit $(DEMO)/cooked/props $(DEMO)/cooked/tracks $(DEMO)/assets/faulty --html $(DEMO)/report.html || test $$? = 1
	$(FORGE) cook $(DEMO)/assets/avatars/dress.vrm -o $(DEMO)/cooked/avatars --html $(DEMO)/avatar.html
	$(FORGE) audit $(DEMO)/cooked/avatars
	$(FORGE) sim $(DEMO)/cooked/avatars/dress.vrm --clip $(DEMO)/assets/avatars/walk.vrma --glb $(DEMO)/walk.glb
	mkdir -p $(DEMO)/godot/static
	cp fixtures/godot/* $(DEMO)/godot
	cp $(DEMO)/cooked/props/*.glb $(DEMO)/cooked/tracks/*.glb $(DEMO)/godot/static
	$(FORGE) cook $(DEMO)/assets/props/chairs.glb $(DEMO)/assets/props/tube.glb -o $(DEMO)/godot/dynamic --body dynamic --tolerance 1%
	@echo "Open $(DEMO)/report.html and $(DEMO)/avatar.html in a browser, and $(DEMO)/godot/project.godot in Godot 4. The failures above are the faulty samples', and are meant."

test: setup samples
	cargo test --locked
	$(BUILT)/forge baseline --config fixtures/forge.toml

# Builds the wheel, installs it with its `ray` extra, and tests that.
test-python: $(VENV)/installed
	rm -rf target/wheels
	$(VENV)/bin/maturin build --locked --profile dev --no-default-features --manifest-path python/Cargo.toml --out target/wheels
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --force-reinstall --no-deps target/wheels/*.whl
	$(VENV)/bin/pytest --quiet -p no:cacheprovider python/tests

# Runs Godot 4, MuJoCo, PyBullet, Rapier and PhysX on cooked files. ENGINE_TESTS picks tests by name.
test-engines: $(VENV)/installed $(filter $(UNPACKED_GODOT),$(GODOT))
	cd integrations && npm install --silent && npm run --silent build
	GODOT="$(GODOT)" MUJOCO_PYTHON=$(VENV)/bin/python cargo test --locked --test in_engines -- $(ENGINE_TESTS)

# Each builds forge for that system, and runs the main jobs and the baselines under Wine or qemu.
test-windows: $(VENV)/installed samples
	sh .ci/cross $(WINDOWS) --no-default-features
	! x86_64-w64-mingw32-objdump -p target/$(WINDOWS)/debug/forge.exe | grep 'DLL Name: lib'
	x86_64-w64-mingw32-gcc -shared -o target/$(WINDOWS)/debug/bcryptprimitives.dll tests/other_systems/wine_prng.c
	WINEPREFIX=$(CURDIR)/target/wine WINEDEBUG=-all LC_ALL=C.UTF-8 \
		FORGE_COMMAND="wine $(CURDIR)/target/$(WINDOWS)/debug/forge.exe" $(TEST_OTHER) tests/other_systems

test-arm: $(VENV)/installed samples
	sh .ci/cross $(ARM) --no-default-features
	FORGE_COMMAND="qemu-aarch64 -L /usr/aarch64-linux-gnu $(CURDIR)/target/$(ARM)/debug/forge" \
		$(TEST_OTHER) tests/other_systems/test_jobs.py

$(UNPACKED_GODOT):
	sh .ci/unpack-godot $(@D)

$(VENV)/installed: .ci/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

lint: $(VENV)/installed
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test in_engines -- -D warnings
	rustfmt --edition 2024 --check fuzz/*.rs
	$(VENV)/bin/ruff check $(PYTHON_FILES)
	$(VENV)/bin/ruff format --check $(PYTHON_FILES)
	$(VENV)/bin/mypy --config-file .ci/mypy.ini $(filter-out ./python/tests/% ./tests/other_systems/%,$(PYTHON_FILES))
	cd $(PAGE) && npm install --silent && npm run --silent check
	cd integrations && npm install --silent && npm run --silent check

# FORGE_CORPUS adds real assets. BENCH names sections.
bench: $(PEERS)/installed $(filter $(UNPACKED_GODOT),$(GODOT))
	GODOT="$(GODOT)" PEER_PYTHON=$(PEERS)/bin/python cargo bench --bench targets -- $(BENCH)

$(PEERS)/installed: benches/peers/requirements.txt
	python3 -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

# Draws the manual's pictures again.
docs: setup samples
	python3 docs/pictures/draw.py $(BUILT)/forge target/samples

corpus: release
	@test -d "$$FORGE_CORPUS" || { echo "Set FORGE_CORPUS to a folder of models." >&2; exit 2; }
	$(FORGE) cook "$$FORGE_CORPUS" -o target/corpus --prune
	$(FORGE) audit target/corpus --csv target/corpus.csv

# Needs `cargo install --locked cargo-fuzz`. Each target starts from the files of its kind in this repository.
# An instrumented build takes most of a minute on a robot with nearly as many replicas as the limit allows.
fuzz: samples
	mkdir -p fuzz/corpus/baseline fuzz/corpus/bytes fuzz/corpus/formats fuzz/corpus/settings
	cp fixtures/baselines/target/samples/props/* fuzz/corpus/baseline
	cp target/samples/physics/* target/samples/avatars/*.vrma target/samples/props/wall.glb fuzz/corpus/bytes
	cp target/samples/robots/arm/arm.xml target/samples/robots/arm/urdf/arm.urdf fuzz/corpus/bytes
	cp pipeline/config/template.toml fixtures/forge.toml fuzz/corpus/settings
	cargo run --quiet --manifest-path fuzz/Cargo.toml --example write_seeds -- fuzz/corpus
	for target in baseline bytes formats settings values; do \
		cargo fuzz run --dev --sanitizer none $$target -- -max_total_time=$(FUZZ_SECONDS) -timeout=120 || exit; \
	done

dist:
	$(if $(filter $(TARGET),$(shell rustc --print host-tuple)),cargo build --locked --bin forge --target,sh .ci/cross) $(TARGET) --release
	rm -rf dist/$(ARCHIVE) && mkdir -p dist/$(ARCHIVE)/completions
	cp -R target/$(TARGET)/release/forge$(if $(findstring windows,$(TARGET)),.exe) README.md CHANGELOG.md LICENSE docs dist/$(ARCHIVE)
	mkdir dist/$(ARCHIVE)/integrations && cp -R integrations/three integrations/unity dist/$(ARCHIVE)/integrations
	cp $(PAGE)/vendor/LICENSE dist/$(ARCHIVE)/LICENSE-three.js
	for shell in bash fish powershell zsh; do \
		cargo run --quiet --locked --bin forge -- completions $$shell > dist/$(ARCHIVE)/completions/forge.$$shell; \
	done
	cd dist && $(if $(findstring windows,$(TARGET)),python3 -m zipfile -c $(ARCHIVE).zip,tar -czf $(ARCHIVE).tar.gz) $(ARCHIVE)

# Without the GPU back end, which is much of a cold build. Cargo shows its progress.
release:
	cargo build --release --locked --bins --no-default-features

setup:
	@sh .ci/setup

# It builds as the tests do, since other features of the dependencies would mean a second build of everything.
samples:
	cargo build --locked --bins --tests
	$(BUILT)/make-samples target/samples
