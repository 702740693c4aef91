# The hostile tenant and the rival program of tests/guard.
GUARD_TOOLS := $(addprefix $(BUILD)/lab/bin/lab-,forge rival)

$(BUILD)/lab/bin/lab-forge: tests/lab/tools/frame.c tests/lab/tools/tool.c
$(GUARD_TOOLS): $(BUILD)/lab/bin/lab-%: tests/guard/tools/%.c
	$(BUILD_LAB_TOOL)

lab-tools test-programs: $(GUARD_TOOLS)
