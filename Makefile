# Each target installs what it needs. All but `demo` and `check` also need Python 3.11.

CLAUDE_VERSION := 2.1.358
# The tests also show what happens on a version that ignores `onFailure`.
OLD_CLAUDE_VERSION := 2.1.240
# The other agents that hookgate guards.
CODEX_VERSION := 0.177.3
GEMINI_VERSION := 0.72.0
COPILOT_VERSION := 1.0.102
OPENMOAT_VERSION := 0.12.1
FUZZ_SECONDS := 600

CLAUDE := .tools/claude/$(CLAUDE_VERSION)
OLD_CLAUDE := .tools/claude-old/$(OLD_CLAUDE_VERSION)
AGENTS := .tools/agents/$(CODEX_VERSION)-$(GEMINI_VERSION)-$(COPILOT_VERSION)
NPM_INSTALL := npm install --no-audit --no-fund --no-package-lock --loglevel=error
CLIPPY := cargo clippy --locked
SDK := $(CURDIR)/.tools/sdk
VENV := $(CURDIR)/.tools/venv/bin
NODE_BIN := bench/node_modules/.bin
TEMPLATES := crates/hookgate-cli/templates
RELEASE := $(CURDIR)/target/release
RIG := $(CURDIR)/bench/target/release
PYTHON_HOST := $(VENV)/python $(CURDIR)/bench/dispatch/hosts/host.py
HOST = $(shell rustc --print host-tuple)
# Linked statically, the command also runs on a Linux with an older C library, or with musl.
STATIC = $(if $(findstring linux,$(HOST)),-C target-feature=+crt-static -C relocation-model=static)
MANIFESTS := Cargo.toml bench/Cargo.toml fuzz/Cargo.toml
PACKAGED = $(CURDIR)/target/$(HOST)/release/hookgate
BUILD_PACKAGED = RUSTFLAGS="$(STATIC)" cargo build --locked --release --package hookgate-cli --target $(HOST)
PYTHON_SOURCES := --config pyproject.toml python ../packages/python
EXAMPLES := approve protect_env replace_output rewrite_input test_a_hook

# The recipes name the programs that they build by their paths.
unexport CARGO_TARGET_DIR

.PHONY: demo check test setup system format clippy lint macos crates dist faults bench fuzz

demo: $(CLAUDE)
	cargo run --locked --quiet -- demo

# Tests in a module called `live` need Claude Code or a browser, as does the example in `testing`.
check: format clippy
	cargo test --locked --workspace --all-features -- --skip ::live:: --skip src/testing

test: setup system
	cargo test --locked --workspace --all-features
	for example in $(EXAMPLES); do cargo run --locked --quiet --example $$example || exit; done

setup: $(CLAUDE) $(OLD_CLAUDE) $(AGENTS) $(SDK)/installed

# The Python SDK brings a Claude Code of its own, which no test may run.
$(SDK)/installed: sdk/package.json sdk/requirements.txt
	mkdir -p $(SDK) && cp sdk/package.json $(SDK)
	$(NPM_INSTALL) --prefix $(SDK) --omit=optional
	python3 -m venv $(SDK)/venv
	$(SDK)/venv/bin/pip install --quiet --requirement sdk/requirements.txt
	rm -f $(SDK)/venv/lib/*/site-packages/claude_agent_sdk/_bundled/claude
	touch $@

$(CLAUDE) $(OLD_CLAUDE):
	$(NPM_INSTALL) --prefix $(@D) @anthropic-ai/claude-code@$(@F)
	touch $@

$(AGENTS):
	$(NPM_INSTALL) --prefix $(@D) @openai/codex@$(CODEX_VERSION) \
		@google/gemini-cli@$(GEMINI_VERSION) @github/copilot@$(COPILOT_VERSION)
	touch $@

system:
	.ci/system-packages

format:
	for manifest in $(MANIFESTS); do cargo fmt --all --check --manifest-path $$manifest || exit; done

clippy:
	$(CLIPPY) --workspace --all-targets --all-features -- --deny warnings
	for features in "" client guard; do \
		$(CLIPPY) --package hookgate --no-default-features --features "$$features" -- --deny warnings || exit; \
	done

lint: format clippy $(VENV)/ruff bench/node_modules $(SDK)/installed
	$(CLIPPY) --workspace --all-targets --manifest-path bench/Cargo.toml -- --deny warnings
	$(CLIPPY) --workspace --all-targets --manifest-path fuzz/Cargo.toml -- --deny warnings
	RUSTDOCFLAGS="--deny warnings" cargo doc --locked --no-deps --all-features
	cd bench && $(VENV)/ruff check && $(VENV)/ruff format --check && $(VENV)/mypy .
	cd sdk && $(VENV)/ruff check $(PYTHON_SOURCES) && $(VENV)/ruff format --check $(PYTHON_SOURCES)
	cd sdk && $(SDK)/venv/bin/mypy python ../packages/python
	.ci/workflow-check
	$(NODE_BIN)/eslint --max-warnings 0 --config bench/eslint.config.js bench sdk packages $(TEMPLATES)
	$(NODE_BIN)/tsc --project bench
	$(NODE_BIN)/tsc --allowJs --checkJs --noEmit --strict --target es2022 $(TEMPLATES)/trail.js
	$(SDK)/node_modules/.bin/tsc --project sdk

macos:
	.ci/macos-check

crates: $(CLAUDE)
	.ci/package-check

# `make dist COMMAND=PATH` packs a command that is already built.
dist:
ifndef COMMAND
	$(BUILD_PACKAGED)
endif
	packages/build $(or $(COMMAND),$(PACKAGED)) dist

faults:
	cargo build --locked --example load_host
	cargo build --locked --release --manifest-path bench/Cargo.toml --package load-cli
	python3 bench/dispatch/run.py --cli $(RIG)/load-cli --only fault --jobs 1 --strict hookgate \
		hookgate=target/debug/examples/load_host

bench: $(CLAUDE) $(VENV)/ruff bench/node_modules .tools/openmoat
	$(BUILD_PACKAGED)
	cargo build --locked --release --package hookgate --example load_host
	cargo build --locked --release --manifest-path bench/Cargo.toml
	python3 bench/dispatch/run.py --cli $(RIG)/load-cli --only speed,fault --beside agent-sdk-rs \
		hookgate=$(RELEASE)/examples/load_host agent-sdk-rs=$(RIG)/agent-sdk-rs floor=$(RIG)/floor \
		"typescript=node bench/dispatch/hosts/host.mjs" \
		"python=$(PYTHON_HOST)"
	python3 bench/dispatch/run.py --cli $(RIG)/load-cli --only speed --beside agent-sdk-rs \
		"hookgate=env HOST_MULTI_THREAD=1 $(RELEASE)/examples/load_host" \
		"agent-sdk-rs=env HOST_MULTI_THREAD=1 $(RIG)/agent-sdk-rs"
	python3 bench/dispatch/run.py --cli $(RIG)/load-cli --only soak \
		hookgate=$(RELEASE)/examples/load_host
	python3 bench/dispatch/run.py --cli $(RIG)/load-cli --only serial --beside python \
		"python=$(PYTHON_HOST)" "relay=env HOST_RELAY=$(PACKAGED) $(PYTHON_HOST)" \
		"pipe=env HOST_RELAY=$(CURDIR)/bench/dispatch/hosts/pipe.sh $(PYTHON_HOST)"
	python3 bench/dispatch/run.py --cli $(RIG)/load-cli --only tenth \
		"relay=env HOST_RELAY=$(PACKAGED) $(PYTHON_HOST)"
	python3 bench/hook/run.py --timer $(RIG)/timer --hookgate $(PACKAGED) \
		--openmoat .tools/openmoat/bin/openmoat --safety-net bench/node_modules/.bin/cc-safety-net
	python3 bench/call.py $(PACKAGED) .tools/claude/node_modules/.bin/claude
	python3 bench/history.py $(PACKAGED)
	python3 bench/filter.py $(PACKAGED)
	python3 bench/secrets/score.py $(PACKAGED)
	python3 bench/secrets/score.py $(PACKAGED) bench/secrets/hard/cases.txt
	python3 bench/undo.py $(PACKAGED)
	python3 bench/guard/state.py $(PACKAGED)
	python3 bench/trail.py $(PACKAGED)
	python3 bench/guard/score.py --setup "$(PACKAGED) init" -- "$(PACKAGED) hook"

# The crates forbid `unsafe`, so no sanitizer is needed, and stable Rust will do. The timeout is
# above the time for which the rules may search a tree.
fuzz: .tools/cargo-fuzz
	for target in $$(.tools/cargo-fuzz/bin/cargo-fuzz list); do \
		mkdir -p fuzz/corpus/$$target && \
		.tools/cargo-fuzz/bin/cargo-fuzz run --sanitizer none $$target \
			fuzz/corpus/$$target $$(ls -d fuzz/seeds/$$target 2> /dev/null) \
			-- -max_total_time=$(FUZZ_SECONDS) -timeout=30 || exit; \
	done

$(VENV)/ruff: bench/requirements.txt
	python3 -m venv .tools/venv
	$(VENV)/pip install --quiet --requirement $<
	touch $@

bench/node_modules: bench/package.json
	$(NPM_INSTALL) --prefix bench --omit=optional
	touch $@

.tools/openmoat:
	cargo install --locked --root $@ openmoat@$(OPENMOAT_VERSION)

.tools/cargo-fuzz:
	cargo install --locked --root $@ cargo-fuzz
