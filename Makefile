# Each target installs what it needs. CMakePresets.json holds the build settings.

PYTHON ?= python3
JOBS ?= $(shell nproc)
SOAK_SECONDS ?= 600
VENV := .venv/bin
# The S3 tests' server, unless it is on PATH. Without micromamba, the tests say what to install.
MINIO := $(if $(shell command -v minio),,$(if $(shell command -v micromamba),.deps/minio/bin/minio))
CXX_FILES = $(shell git ls-files '*.cc' '*.h')
# Lets .venv's Python import the package from the build.
LINK_PACKAGE = echo '$(CURDIR)/build/python' > \
	"$$($(VENV)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/hayfork.pth"

export AWS_EC2_METADATA_DISABLED := true
export CCACHE_BASEDIR ?= $(CURDIR)
export CCACHE_DEPEND := 1
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: all demo wheel test test-install test-install-source test-asan test-tsan test-kills
.PHONY: test-mutants fuzz bench bench-partitions soak lint format setup setup-dev clean

all: setup
	cmake --preset release >/dev/null
	cmake --build --preset release --target hayfork_program hayfork_server hayfork_python hayfork_shared
	@$(LINK_PACKAGE)

demo: all
	build/bin/hayfork demo

wheel: all setup-dev
	scripts/wheel.sh

test: setup-dev
	cmake --preset release >/dev/null
	cmake --build --preset release
	@$(LINK_PACKAGE)
	ctest --preset release -j $(JOBS)
	$(VENV)/python scripts/fold_table.py --check
	$(VENV)/pytest -q -n $(JOBS) --dist loadfile

# Each installs into a new environment outside the checkout, and runs the examples there.
test-install: wheel
	$(VENV)/pytest -q tests/install -m 'not compiles'

test-install-source: setup-dev
	$(VENV)/pytest -q tests/install -m compiles

test-asan test-tsan: test-%: setup-dev
	cmake --preset $(if $(filter asan,$*),release,$*) >/dev/null
	cmake --build --preset $*
	ctest --preset $* -j $(JOBS)

test-kills: all setup-dev
	HAYFORK_KILLS=1000 $(VENV)/pytest -q tests/e2e/test_kills.py

# The second build takes the mutants out again.
test-mutants: all setup-dev
	$(VENV)/python scripts/mutants.py $(MUTANTS); status=$$?; cmake --build --preset release; exit $$status

fuzz: setup-dev
	@scripts/system_packages.sh fuzz
	cmake --preset fuzz >/dev/null
	cmake --build --preset fuzz
	$(VENV)/python scripts/fuzz.py $(FUZZ_ARGS)

bench: setup-dev .venv/requirements-bench.txt
	cmake --preset release >/dev/null
	cmake --build --preset release --target hayfork_program hayfork_server hayfork_bench hayfork_python
	@scripts/system_packages.sh bench
	PYTHONPATH=build/python $(VENV)/python bench/run.py $(BENCH_ARGS)

# Puts 100,000 objects on a MinIO, which takes long.
bench-partitions: BENCH_ARGS += --only partitions
bench-partitions: bench

soak: setup-dev
	cmake --preset release >/dev/null
	cmake --build --preset release --target hayfork_program hayfork_server
	$(VENV)/python bench/soak.py --seconds $(SOAK_SECONDS)

lint: setup-dev
	@$(VENV)/clang-format --dry-run --Werror $(CXX_FILES)
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	scripts/tidy.sh

format: setup-dev
	@$(VENV)/clang-format -i $(CXX_FILES)
	$(VENV)/ruff format .

setup: .venv/requirements.txt $(if $(DUCKDB_ROOT),,.deps/duckdb/lib/libduckdb.so)
	@scripts/system_packages.sh build

setup-dev: setup .venv/requirements-dev.txt $(MINIO)
	@scripts/system_packages.sh dev

$(VENV)/pip:
	@scripts/system_packages.sh build
	$(PYTHON) -m venv .venv

# The copy records what was installed.
.venv/%.txt: %.txt | $(VENV)/pip
	$(VENV)/pip install --quiet -r $<
	@cp $< $@

.deps/duckdb/lib/libduckdb.so: scripts/fetch_duckdb.py | $(VENV)/pip
	$(VENV)/python $< .deps/duckdb

.deps/minio/bin/minio:
	micromamba create --yes --quiet --prefix $(CURDIR)/.deps/minio --channel conda-forge minio-server

clean:
	rm -rf build dist

.PRECIOUS: $(VENV)/pip
