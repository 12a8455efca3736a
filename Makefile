# The system's Python, if it is of the version on PATH and can build: pyenv's, for one, is slower.
SYSTEM_PYTHON = $(shell python3 -c 'import sys; print("/usr/bin/python3.%d" % sys.version_info[1])')
CAN_BUILD := import ensurepip, sysconfig; open(sysconfig.get_path("include") + "/Python.h").close()
PYTHON ?= $(shell $(SYSTEM_PYTHON) -c '$(CAN_BUILD)' 2>/dev/null && echo $(SYSTEM_PYTHON) || echo python3)
# The tests start many servers, and each would compile every library again.
unexport PYTHONDONTWRITEBYTECODE
# The packaging tests would translate and compile the same sources twice more.
export CYTHON_CACHE_DIR := $(CURDIR)/.venv/cython
ifneq ($(shell command -v ccache),)
export CCACHE_DIR := $(CURDIR)/.venv/ccache
COMPILER := CC="ccache $(CC)"
endif
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --no-compile --disable-pip-version-check
CYTHON_SOURCES := $(shell find relica -name '*.pyx' -o -name '*.pxd')
WEB_SOURCES := $(shell find web \( -name node_modules -o -name dist -o -name '*.tgz' \) -prune -o -type f -print)
PAGES := relica/server/static/.built
# More workers than cores, since many tests wait for a lease, a browser or a server.
PYTEST := $(BIN)/pytest -n $$(($$(nproc) + 2)) --dist loadfile --no-loadscope-reorder
CORE_TESTS := durable store server rooms runtime hosted lockstep matchmaking ready_made sim protocol api
# These take one core and never look at the clock, so they can run beside the benchmarks.
PATIENT_TESTS := tests/core tests/simulator/test_simulator.py
AT_ONCE = $(MAKE) --no-print-directory --jobs 3

# Installs one list of pyproject.toml. Naming the package instead would compile it again.
# uv is the quicker, but only pip knows of a mirror that is named in pip's own settings.
install_list = $(BIN)/python -c 'import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))$(1), sep="\n")' > $@.txt \
	&& { $(BIN)/uv pip install --quiet --python $(BIN)/python -r $@.txt || $(PIP) -r $@.txt; }

.PHONY: run quick test beside-bench web-checks lint lint-python lint-web bench docs build pages-if-possible clean

run: build
	$(BIN)/relica serve $(ARGS)

quick: .venv/built .venv/dev
	$(BIN)/ruff check .
	$(PYTEST) --quiet --quick $(addprefix tests/,$(CORE_TESTS))

test:
	@$(AT_ONCE) .venv/built .venv/dev web-checks tests/sdk/node_modules
	@$(AT_ONCE) --output-sync=recurse bench beside-bench
	$(PYTEST) $(addprefix --ignore=,$(PATIENT_TESTS))

# The benchmarks leave a core idle. Collecting compiles the tests once, for all the workers.
beside-bench:
	@nice $(MAKE) --no-print-directory lint-python
	@nice $(MAKE) --no-print-directory docs
	-nice $(BIN)/pytest --collect-only >/dev/null
	nice $(BIN)/pytest $(PATIENT_TESTS)

web-checks: lint-web
	cd web && npm test
	@$(MAKE) --no-print-directory $(PAGES)

lint: lint-python lint-web

lint-python: .venv/built .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint $(CYTHON_SOURCES)
	$(BIN)/lint-imports
	$(BIN)/mypy
	for app in relica/cli/templates/*/app.py; do $(BIN)/mypy $$app || exit; done

lint-web: web/node_modules/.dev
	cd web && npm run check

bench: .venv/built .venv/dev
	$(BIN)/pytest benchmarks

# Builds site/, and fails on a broken link or anchor. `.venv/bin/zensical serve` shows it.
docs: .venv/built .venv/dev
	$(BIN)/zensical build --strict --clean

build:
	@$(AT_ONCE) .venv/built pages-if-possible

.venv/tools: pyproject.toml
	[ -e $(BIN)/pip ] || $(PYTHON) -m venv .venv
	$(PIP) uv
	$(call install_list,["build-system"]["requires"])
	touch $@

# These two share no package, so the one can compile while the other installs.
.venv/installed: .venv/tools
	$(COMPILER) $(PIP) --no-build-isolation --no-deps --editable .
	touch $@ .venv/built

.venv/libraries: .venv/tools
	$(call install_list,["project"]["dependencies"])
	touch $@

.venv/built: setup.py $(CYTHON_SOURCES) | .venv/installed .venv/libraries
	[ $@ -nt $(firstword $(shell ls -t $^)) ] \
		|| $(COMPILER) $(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

.venv/dev: .venv/libraries
	$(call install_list,["project"]["optional-dependencies"]["dev"])
	touch $@

pages-if-possible:
	@if command -v npm >/dev/null; then \
		$(MAKE) --no-print-directory --silent $(PAGES) \
		|| echo "The pages failed to build (they need Node.js 20.19+). All else will work."; \
	else echo "The pages are not built, as npm is missing. All else will work."; fi

$(PAGES): $(WEB_SOURCES) | web/node_modules/.build
	cd web && npm run --silent build -- --logLevel warn
	touch $@

web/node_modules/.build: web/package-lock.json
	cd web && npm ci --omit=dev --loglevel error
	touch $@

web/node_modules/.dev: web/package-lock.json
	cd web && npm ci --loglevel error
	touch web/node_modules/.build $@

%/node_modules: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund
	touch $@

clean:
	git clean -dfX --exclude='!/relica.db*'
