# The lab's tools are static, because they also run in its test image.
LAB_TOOLS := $(addprefix $(BUILD)/lab/bin/lab-,client mock send)

define BUILD_LAB_TOOL
@mkdir -p $(@D)
@echo "CC $@"
@$(CC) -std=gnu11 -D_GNU_SOURCE -Iinclude $(WARNINGS) -O2 -static -s -o $@ $(filter %.c,$^)
endef

$(BUILD)/lab/bin/lab-send: tests/lab/tools/frame.c
$(BUILD)/lab/bin/lab-%: tests/lab/tools/%.c tests/lab/tools/tool.c $(wildcard tests/lab/tools/*.h)
	$(BUILD_LAB_TOOL)

.PHONY: lab-tools
lab-tools: $(LAB_TOOLS) ## Build the programs that the lab needs

# Tests spend much of their time waiting, so more run at once than there are cores.
TEST_JOBS ?= 4
# Slowest first, so that the last minutes keep every slot busy.
BATS_FOLDERS := $(wildcard $(addprefix tests/,e2e package guard api lab cli fuzz))
PARALLEL_MAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
RUN_TESTS = PODFENCE=$(abspath $(BUILD)/asan/podfence) LAB_TOOLS=$(abspath $(BUILD)/lab/bin) \
	GUEST_PROGRAMS='$(BPF_TESTS)' tests/run

.PHONY: setup test test-programs test-images $(addprefix test-,cli guard api e2e package lab)
setup: ## Install what the build and the tests need (root)
	@tests/setup test

test-programs: $(BUILD)/podfence $(BUILD)/asan/podfence $(LAB_TOOLS)
test-images: test-programs image upgrade-image

# The build is a step of the recipe, because on a fresh machine it cannot start until setup has ended.
test: setup ## Install what is missing, then build, lint and run every test but the slow guests (root)
	+@$(PARALLEL_MAKE) test-images $(UNIT_TESTS) $(BPF_TESTS)
	@$(RUN_TESTS) --jobs $(TEST_JOBS) make:lint guest:6.1:quick $(BATS_FOLDERS) make:test-fuzz make:test-unit make:test-bpf

test-cli: test-images ## Test the binary on files (needs no root)
	@$(RUN_TESTS) tests/cli
test-guard: test-programs ## Test the guard on a node with no Kubernetes (root)
	@$(RUN_TESTS) tests/guard
test-api: test-programs ## Test against a real API server (root)
	@$(RUN_TESTS) tests/api
test-e2e: test-images ## Test the chart on a whole node (root)
	@$(RUN_TESTS) tests/e2e
test-package: test-programs ## Test a fresh clone, the build for laptops and the Debian package (root)
	@$(RUN_TESTS) tests/package
test-lab: $(LAB_TOOLS) ## Test the lab itself (root)
	@$(RUN_TESTS) tests/lab
