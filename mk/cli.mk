# The binary for laptops: the commands that need no kernel. It shares its objects with the whole one, and links
# cmd/absent.c in place of these.
NODE_SOURCES := agent/guard/% agent/control/% $(filter-out %/probe.c,$(wildcard agent/node/*.c)) agent/base/http_% \
	$(addprefix agent/cmd/,agent.c controller% health.c install_unit.c status.c)
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(NODE_SOURCES),$(SOURCES)) agent/cmd/absent.c)

.PHONY: cli
cli: $(BUILD)/cli/podfence ## Build build/cli/podfence, for laptops: no agent or controller, and no libbpf

$(BUILD)/cli/podfence $(CLI_OBJECTS): PACKAGES = $(CLI_PACKAGES)
$(BUILD)/cli/podfence: $(CLI_OBJECTS)
	$(LINK_RELEASE)

-include $(BUILD)/obj/agent/cmd/absent.d
