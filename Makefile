# Run `make help` for the targets.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O3 -g
PREFIX ?= /usr/local
DEB_MAINTAINER ?= The Varve authors
CORES := $(shell nproc)
MAKEFLAGS += -j$(CORES) --no-builtin-rules --no-print-directory

PACKAGES := gcc libc6-dev python3 pkg-config libyaml-dev libcsv-dev libpcre2-dev libssl-dev libjansson-dev \
	libutf8proc-dev libxxhash-dev libarchive-dev libopenblas-pthread-dev liblapacke-dev libcurl4-openssl-dev libcmocka-dev \
	libexpat1-dev libolecf-dev libbfio-dev libcairo2-dev libdeflate-dev zlib1g-dev fonts-liberation libgdal-dev libproj-dev \
	libtiff-dev libisal-dev libnetcdf-dev libhdf5-dev
INSTALL_TEST_PACKAGES := git groff-base python3-jsonschema python3-yaml
CHECK_PACKAGES := clang-format clang-tidy slurmctld slurmd slurm-client munge iproute2 chromium
FUZZ_PACKAGES := clang libclang-rt-dev

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wvla -Wundef -Wwrite-strings -Wno-overlength-strings
# Without contraction, a sum has the same bits whichever vector instructions the processor offers.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DPCRE2_CODE_UNIT_WIDTH=8 -I. -pthread -ffp-contract=off \
	-fno-math-errno -fno-trapping-math
FLAGS := $(LANGUAGE) $(WARNINGS) $(WERROR) $(CFLAGS)
# Libraries that are slow to start are not here: they are opened on first use (engine/base/library.h).
# Of libcrypto only SHA-256 is used, which is linked in: relocating the whole would slow every start.
LIBS := -lyaml -lcsv -lpcre2-8 -l:libcrypto.a -ljansson -lutf8proc -lxxhash -ldeflate -lm
OPENED_LIBRARIES = $(sort $(shell grep -ohP 'library_open."\K[^"]+' $(SOURCES)))
# By their names in pkg-config: those whose version can change a result, or a file of the report.
RESULT_LIBRARIES := openblas lapacke gdal proj netcdf hdf5-serial libpcre2-8 libutf8proc yaml-0.1 \
	cairo pixman-1 freetype2 fontconfig libdeflate libtiff-4 libisal zlib

SOURCES := $(sort $(shell find engine stages -name '*.c'))
EXAMPLES := $(sort $(wildcard examples/*.yaml))
PRODUCT_FILES := $(sort $(shell find engine stages -type f))
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out stages/main.c,$(SOURCES))) $(BUILD)/identity.o $(BUILD)/examples.o
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/*.c tests/program/*.c)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
ALL_CODE := $(sort $(shell find engine stages tests -name '*.[ch]'))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Goals named beside `setup` wait for it.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

.PHONY: all setup setup-checks demo test sanitize fuzz bench lint format reference check-reference clean help \
	install uninstall deb test-install coverage mutants threads faults FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/varve ## build the program

setup: ## install the Debian packages that are missing
	@.ci/install $(PACKAGES)

setup-checks: | $(AFTER_SETUP) ## install what `lint` and the tests on Slurm and in a browser need
	@.ci/install $(CHECK_PACKAGES)

demo: $(BUILD)/varve ## run an offline example to its report
	$(BUILD)/varve run examples/biomes.yaml
	@echo "Open examples/results/biomes/report.html"

ROOT = $(DESTDIR)$(PREFIX)
SHARED_FILES = $(EXAMPLES) $(wildcard examples/data/* recipes/*.yaml)
DOC_FILES = README.md CHANGELOG.md LICENSE $(shell find docs -type f)

install: $(BUILD)/varve ## install under PREFIX (default /usr/local), within DESTDIR
	@rm -rf $(BUILD)/installed && $< reference $(BUILD)/installed
	@$< manual > $(BUILD)/installed/varve.1 && $< completion > $(BUILD)/installed/varve
	install -D -t "$(ROOT)/bin" $<
	install -Dm644 -t "$(ROOT)/share/man/man1" $(BUILD)/installed/varve.1
	install -Dm644 -t "$(ROOT)/share/bash-completion/completions" $(BUILD)/installed/varve
	install -Dm644 -t "$(ROOT)/share/varve/schemas" $(BUILD)/installed/schemas/*.json
	@for file in $(SHARED_FILES); do install -Dm644 $$file "$(ROOT)/share/varve/$$file" || exit 1; done
	@for file in $(DOC_FILES); do install -Dm644 $$file "$(ROOT)/share/doc/varve/$$file" || exit 1; done

# By name, so that results or recipes of the user's in those folders stay.
uninstall: ## remove what `install` put there
	@if cd "$(ROOT)"; then \
		rm -f bin/varve share/man/man1/varve.1 share/bash-completion/completions/varve \
			$(addprefix share/varve/,$(SHARED_FILES) $(wildcard schemas/*.json)) \
			$(addprefix share/doc/varve/,$(DOC_FILES)); \
		for folder in share/varve share/doc/varve; do \
			[ ! -d $$folder ] || find $$folder -type d -empty -delete; done; fi

deb: $(BUILD)/varve ## build a Debian package in build/
	@.ci/install dpkg-dev
	@rm -rf $(BUILD)/deb $(BUILD)/varve_*.deb
	@$(MAKE) -s install DESTDIR=$(BUILD)/deb PREFIX=/usr
	@CC='$(CC)' .ci/build-deb $(BUILD)/deb $(BUILD) $(VERSION) '$(DEB_MAINTAINER)' '$(filter fonts-%,$(PACKAGES))' \
		$(OPENED_LIBRARIES)

test-install: deb ## install the package and a fresh clone of HEAD, and run an example with each
	@.ci/install $(INSTALL_TEST_PACKAGES)
	@tests/install.sh $(BUILD)/varve_*.deb

test: $(TESTS:%=%.run) ## run the tests

sanitize: ## run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	@$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)' test

threads: ## run the examples under ThreadSanitizer
	@$(MAKE) BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread' $(BUILD)/threads/varve
	@tests/threads.sh $(BUILD)/threads/varve

faults: ## kill, crowd and starve runs for longer than the tests do (ROUNDS=1000 SEED=0)
	@FAULT_ROUNDS=$(or $(ROUNDS),1000) FAULT_SEED=$(SEED) \
		$(MAKE) $(BUILD)/tests/program/test_kills.run $(BUILD)/tests/program/test_faults.run

# Threads share the counters, which must then be atomic. That is slow, so the full replications are left out.
COVERED ?= *
COVERED_TESTS = $(patsubst %.c,$(BUILD)/coverage/%.run,$(wildcard $(foreach name,$(COVERED),tests/*/test_$(name).c)))

coverage: ## measure the tests' line coverage, and fail under 90% (COVERED='glm split' for some tests)
	@[ ! -d $(BUILD)/coverage ] || find $(BUILD)/coverage -name '*.gcda' -delete
	@$(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-O1 --coverage -fprofile-update=atomic -DCOUNTING_LINES' \
		LDFLAGS='-Wl,--wrap=_exit tests/coverage/exit.c' $(BUILD)/coverage/varve $(COVERED_TESTS)
	@python3 tests/coverage/summarise.py $(BUILD)/coverage 90

mutants: $(BUILD)/varve ## plant a fault in each learner and check, which a test must notice (MUTANTS='wa mess' for some)
	@python3 tests/mutants/run.py $(BUILD) $(MUTANTS)

# What each fuzzer starts from; any other starts from tests/inputs. A failing input is left in $(BUILD)/fuzz.
FUZZ_SEEDS_delimited := tests/inputs/tables
FUZZ_SEEDS_rdata := tests/inputs/r
FUZZ_SEEDS_xls := tests/inputs/tables
FUZZ_SEEDS_recipe := tests/inputs/recipes examples recipes
SECONDS := 600

# Unlike gcc, clang 14 does not define __SANITIZE_ADDRESS__, which the arenas go by.
fuzz: ## run a reader under libFuzzer and the sanitizers (FUZZ=rdata SECONDS=600)
	@test -f tests/fuzz/fuzz_$(FUZZ).c || \
		{ echo "set FUZZ to one of: $(patsubst fuzz_%,%,$(notdir $(FUZZERS)))"; exit 2; }
	@.ci/install $(FUZZ_PACKAGES)
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang WARNINGS= \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__' $(BUILD)/fuzz/tests/fuzz/fuzz_$(FUZZ)
	@mkdir -p $(BUILD)/fuzz/corpus/$(FUZZ)
	$(BUILD)/fuzz/tests/fuzz/fuzz_$(FUZZ) -max_total_time=$(SECONDS) -max_len=16384 -timeout=30 \
		-artifact_prefix=$(BUILD)/fuzz/ $(addprefix -dict=,$(wildcard tests/fuzz/$(FUZZ).dict)) \
		$(BUILD)/fuzz/corpus/$(FUZZ) $(wildcard $(or $(FUZZ_SEEDS_$(FUZZ)),tests/inputs))

bench: $(BUILD)/varve ## time Varve beside its peers (BENCH=forest for one benchmark)
	@for bench in tests/bench/bench_$(or $(BENCH),*).py; do python3 $$bench || exit 1; done

lint: $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(ALL_CODE))) ## run clang-format and clang-tidy
	@clang-format --dry-run --Werror $(ALL_CODE)
	@.ci/check-layers

format: ## reformat the code
	@clang-format -i $(ALL_CODE)

reference: $(BUILD)/varve ## write schemas/ and the stage and learner reference from the parameter tables
	$(BUILD)/varve reference .

check-reference: $(BUILD)/varve ## fail if those are out of date
	@rm -rf $(BUILD)/reference && $(BUILD)/varve reference $(BUILD)/reference
	@cd $(BUILD)/reference && find . -type f | while read -r file; do \
		cmp "$$file" "$(CURDIR)/$$file" || { echo "run 'make reference'"; exit 1; }; done

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 18

$(BUILD)/varve: $(BUILD)/stages/main.o $(BUILD)/libvarve.a
	@echo "link $@"
	@$(CC) $(FLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libvarve.a: $(OBJECTS)
	@rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/%.o: %.c $(BUILD)/flags
	@echo "cc   $<"
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

replace_if_changed = if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# Warnings do not change the code, so they are not part of this record. Libraries are, since -MMD leaves out
# their headers.
$(BUILD)/flags: FORCE | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@{ echo '$(LANGUAGE) $(CFLAGS)'; $(CC) --version; getconf GNU_LIBC_VERSION; \
		pkg-config --modversion $(RESULT_LIBRARIES); } > $@.new || exit 1; $(replace_if_changed)

# The program's identity is in every cache key: its sources, and that record.
$(BUILD)/identity.c: $(BUILD)/flags FORCE
	@identity=$$({ sha256sum $(PRODUCT_FILES); cat $<; } | sha256sum | cut -c1-64); \
	printf '#include "engine/base/identity.h"\nconst char program_version[] = "%s";\nconst char program_identity[] = "%s";\n' \
		$(VERSION) $$identity > $@.new; \
	{ echo 'const char *const library_sonames[] = {'; for name in $(OPENED_LIBRARIES); do \
		objdump -p $$($(CC) -print-file-name=$$name) | sed -n 's/^ *SONAME *\(.*\)/"\1",/p' | grep . || \
			{ echo "$$name is missing; run 'make setup'" >&2; exit 1; }; done; \
		echo '0};'; echo "const char proj_data_folder[] = \"$$(pkg-config --variable=datadir proj)\";"; \
		} >> $@.new; $(replace_if_changed)

# `varve init --example` carries the examples within the program.
$(BUILD)/examples.c: $(BUILD)/flags FORCE
	@{ echo '#include "stages/init/init.h"'; echo 'const Example init_examples[] = {'; \
		for file in $(EXAMPLES); do echo "{\"$$(basename $$file .yaml)\", \"\""; \
			sed '/^# yaml-language-server:/d' $$file | od -An -v -to1 | sed 's/ /\\/g; s/.*/"&"/'; echo '},'; done; \
		echo '{0}};'; } > $@.new; $(replace_if_changed)

$(BUILD)/examples.o: stages/init/init.h
$(BUILD)/identity.o $(BUILD)/examples.o: %.o: %.c
	@$(CC) $(FLAGS) -c -o $@ $<

$(TESTS): %: %.o $(SUPPORT) $(BUILD)/libvarve.a
	@$(CC) $(FLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

$(FUZZERS): %: %.o $(BUILD)/libvarve.a
	@$(CC) $(FLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

# `make build/tests/unit/NAME.run` runs one test program. Output is held back so that programs do not mix theirs.
$(BUILD)/tests/%.run: $(BUILD)/tests/% $(BUILD)/varve FORCE
	@VARVE_PROGRAM=$(abspath $(BUILD)/varve) VARVE_OFFLINE=1 $< > $<.log 2>&1; status=$$?; cat $<.log; exit $$status

# The docs' test builds the stage that they show.
$(BUILD)/tests/program/test_doc_examples.run: export VARVE_COMPILE = $(CC) $(FLAGS) $(LDFLAGS)
$(BUILD)/tests/program/test_doc_examples.run: export VARVE_LINK = $(BUILD)/libvarve.a $(LIBS)

$(BUILD)/%.tidy: %.c $(filter %.h,$(ALL_CODE)) .clang-tidy
	@echo "tidy $<"
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) > $@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

-include $(patsubst %.c,$(BUILD)/%.d,$(filter %.c,$(ALL_CODE)))
