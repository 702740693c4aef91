# Formatting and static checks, over every tracked or new file. A file that passed is not checked again until
# it, what it may include or the settings change.
CLANG_FORMAT ?= $(firstword $(shell command -v clang-format-14) clang-format)
CLANG_TIDY ?= $(firstword $(shell command -v clang-tidy-14) clang-tidy)

LINTED := $(wildcard $(shell git -c safe.directory='$(CURDIR)' ls-files -co --exclude-standard 2>/dev/null || \
	find * .ci -type f -not -path '$(BUILD)/*' 2>/dev/null))
C_FILES := $(filter-out vmlinux/%,$(filter %.c %.h,$(LINTED)))
SHELL_FILES := $(sort $(filter %.sh %.bash %.bats,$(LINTED)) \
	$(shell awk 'FNR == 1 { if (/^.!.*(sh|bats)$$/) print FILENAME; nextfile }' $(LINTED) /dev/null))
TIDIED := $(patsubst %,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))
SHELLCHECKED := $(SHELL_FILES:%=$(BUILD)/lint/%.shellcheck)

# Nearly all of lint's time went to the few functions whose paths the analyzer cannot finish in any budget. With a
# ninth of its default it still reaches almost the same blocks. 225000 is that default.
ANALYZER_NODES ?= 25000
TIDY_FLAGS = $(SOURCE_FLAGS) -Itests
$(BUILD)/lint/bpf/%: TIDY_FLAGS = $(BPF_FLAGS)

.PHONY: lint lint-all lint-format lint-tidy lint-shell lint-imports format
lint: ## Check formatting, clang-tidy, shellcheck and the direction of imports
	+@$(PARALLEL_MAKE) -k -Otarget lint-all

lint-all: lint-format lint-imports lint-shell lint-tidy

lint-format:
	@$(CLANG_FORMAT) --dry-run -Werror $(C_FILES)

lint-imports:
	@awk -f tests/imports.awk $(filter agent/%,$(C_FILES))

lint-shell: $(SHELLCHECKED)

$(BUILD)/lint/%.shellcheck: % $(filter %.sh %.bash,$(SHELL_FILES))
	@mkdir -p $(@D)
	@shellcheck -x $<
	@touch $@

lint-tidy: $(TIDIED)

# clang-tidy counts aloud the warnings that it hid, so its output is shown only on failure.
$(BUILD)/lint/%.tidy: % .clang-tidy $(filter %.h,$(C_FILES)) | $(SKELETON)
	@mkdir -p $(@D)
	@$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) \
		>$@ 2>&1 || { cat $@; exit 1; }

format: ## Format the C sources
	$(CLANG_FORMAT) -i $(C_FILES)
