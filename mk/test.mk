# The lab's tools are static, because they also run in its test image.
LAB_TOOLS := $(addprefix $(BUILD)/lab/bin/lab-,client mock send)

$(BUILD)/lab/bin/lab-send: tests/lab/tools/frame.c
$(BUILD)/lab/bin/lab-%: tests/lab/tools/%.c tests/lab/tools/tool.c $(wildcard tests/lab/tools/*.h)
	@mkdir -p $(@D)
	@echo "CC $@"
	@$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 -static -s -o $@ $(filter %.c,$^)

.PHONY: lab-tools
lab-tools: $(LAB_TOOLS) ## Build the programs that the lab needs
