# Short commands over CMake. Each installs what it lacks: see scripts/packages.txt.
#
#   make          build everything into build/bin/
#   make run      fuzz the bundled example, or REPO=url-or-path [TIME=seconds]
#   make up       run Sherpa as a service on this machine, until Ctrl-C
#   make install  install into PREFIX (/usr/local), with the console and the manual pages
#   make package  build a Debian package in build/
#   make demo     show safe-fix in three scenarios, offline
#   make console  build only the web console, which `make run` does without
#   make test     run the tests, the unit tests also under ASan and UBSan
#   make fuzz     fuzz Sherpa's own parsers: [TIME=seconds] [ONLY=name]
#   make test-deploy   test the package, the images, Compose and Kubernetes; needs root and micromamba
#   make lint     check formatting, and run the linters and the type checker
#   make format   format the sources
#   make docs     write the generated pages of docs/
#   make bench    measure speed and coverage: LIBS="checkout[=harness-dir]..." [ONLY=name]
#   make chaos    kill, freeze and restart a cluster under load: [SEED=number]
#   make chaos-unfenced   show that this fails without the attempt check
#   make clean    remove build/ and the console's packages

PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
SHERPA := build/bin/sherpa

# Handed on through the environment, so that no shell reads them as code.
override REPO := $(value REPO)
override TIME := $(value TIME)
export REPO TIME PREFIX

.PHONY: all programs console run up installable install package demo test fuzz test-deploy lint \
	format docs bench chaos chaos-unfenced clean
.NOTPARALLEL:
.SILENT:

all: console
	scripts/setup run java up unit
	cmake --preset default -DSHERPA_TESTS=ON --log-level=WARNING >/dev/null
	cmake --build --preset default
	ln -sf build/compile_commands.json .

programs:
	scripts/setup run
	cmake --preset default -DSHERPA_TESTS=OFF --log-level=WARNING >/dev/null
	cmake --build --preset default

console:
	scripts/setup console
	scripts/console

run: programs
	scripts/run

up: programs console
	scripts/setup up
	exec $(SHERPA) up

installable: console
	scripts/setup java up package
	$(MAKE) --no-print-directory programs

install: installable
	cmake --install build --prefix "$$PREFIX"

package: installable
	cd build && cpack

demo: programs
	$(PYTHON) -B examples/safe-fix/demo.py build/bin/safe-fix

test: all
	scripts/setup test browser
	cmake --preset sanitize --log-level=WARNING >/dev/null
	cmake --build --preset sanitize
	ctest --preset default
	ctest --preset sanitize
	$(PYTHON) -m pytest --numprocesses=2 --dist=loadgroup

fuzz:
	scripts/setup run
	scripts/fuzz

test-deploy: installable
	scripts/setup java test deploy
	$$([ "$$(id -u)" -eq 0 ] || echo sudo env "PATH=$$PATH" "CI=$$CI") \
	$(PYTHON) -B -m pytest --durations=5 tests/deploy

lint: all
	scripts/setup lint
	scripts/lint

format: console
	scripts/setup lint
	scripts/lint --format

docs: programs
	$(SHERPA) settings >docs/settings.md
	scripts/commands-page $(SHERPA) >docs/commands.md

bench: all
	scripts/setup browser
	$(PYTHON) tests/bench/bench.py $(addprefix --only ,$(ONLY)) $(LIBS)

chaos: all
	scripts/setup test
	$(PYTHON) tests/chaos/run.py $(addprefix --seed ,$(SEED))

chaos-unfenced:
	scripts/setup run up unit test
	$(PYTHON) tests/chaos/unfenced.py

clean:
	rm -rf build compile_commands.json services/api/web/node_modules
