# The benchmarks. They print figures, and assert none.
BENCH_TOOLS := $(addprefix $(BUILD)/lab/bin/lab-,admit cost pair)
BENCHES ?= $(wildcard tests/bench/*.bats)

$(addprefix $(BUILD)/lab/bin/lab-,cost pair): tests/lab/tools/tool.c
$(BENCH_TOOLS): $(BUILD)/lab/bin/lab-%: tests/bench/tools/%.c
	$(BUILD_LAB_TOOL)

# Not static, so that it runs the same libyaml as podfence.
$(BUILD)/lab/bin/lab-libyaml: tests/bench/tools/libyaml.c
	@mkdir -p $(@D)
	@echo "CC $@"
	@$(CC) $(WARNINGS) -O2 -o $@ $< -lyaml

.PHONY: bench
bench: $(BUILD)/podfence lab-tools $(BENCH_TOOLS) $(BUILD)/lab/bin/lab-libyaml ## Measure podfence beside its peers, in the lab (root)
	@PODFENCE=$(abspath $(BUILD)/podfence) LAB_TOOLS=$(abspath $(BUILD)/lab/bin) tests/run --jobs 1 $(BENCHES)
