# The benchmarks. They print figures, and assert none.
BENCH_TOOLS := $(addprefix $(BUILD)/lab/bin/lab-,admit pair)
BENCHES ?= $(wildcard tests/bench/*.bats)

$(BUILD)/lab/bin/lab-pair: tests/lab/tools/tool.c
$(BENCH_TOOLS): $(BUILD)/lab/bin/lab-%: tests/bench/tools/%.c
	$(BUILD_LAB_TOOL)

.PHONY: bench
bench: $(BUILD)/podfence lab-tools $(BENCH_TOOLS) ## Measure podfence beside its peers, in the lab (root)
	@PODFENCE=$(abspath $(BUILD)/podfence) LAB_TOOLS=$(abspath $(BUILD)/lab/bin) tests/run --jobs 1 $(BENCHES)
