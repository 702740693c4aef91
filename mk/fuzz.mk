# tests/fuzz/NAME_fuzz.c is one libFuzzer program, which starts from the files in tests/fuzz/seeds/NAME.
FUZZERS ?= $(ALL_FUZZERS)
FUZZ_SECONDS ?= 600

ALL_FUZZERS := $(patsubst tests/fuzz/%_fuzz.c,%,$(sort $(wildcard tests/fuzz/*_fuzz.c)))
FUZZ := $(BUILD)/fuzz
FUZZ_PROGRAMS = $(FUZZERS:%=$(FUZZ)/%) $(FUZZERS:%=$(FUZZ)/%.dict)
FUZZ_FLAGS := $(SANITIZERS) -gline-tables-only
FUZZED := $(patsubst %.c,$(FUZZ)/%.o,$(filter $(addprefix agent/,base/% model/% rules/% report/% kube/% \
	control/aws_xml.c control/review_wire.c fleet/agent_status.c fleet/callers.c guard/kubelet_names.c),$(SOURCES)))

# These take a document, and mutate its tree as well as its bytes.
$(addprefix $(FUZZ)/,agent_status audit baseline kubeconfig policy review): $(FUZZ)/tests/fuzz/mutate_tree.o

# A dictionary is the words that the code under test quotes, so it is never out of date.
$(FUZZ)/agent_status.dict: $(wildcard agent/fleet/agent_status.c agent/fleet/callers.c agent/report/node_*.c)
$(FUZZ)/audit.dict: $(wildcard agent/rules/*.c)
$(FUZZ)/aws_auth.dict: $(wildcard agent/rules/aws_*.c)
$(FUZZ)/aws_xml.dict: agent/control/aws_xml.c
$(FUZZ)/baseline.dict: $(wildcard agent/rules/baseline*.c agent/model/check.c agent/model/finding.c)
$(FUZZ)/framing.dict: agent/kube/framing.c
$(FUZZ)/kubeconfig.dict: $(wildcard agent/kube/config*.c)
$(FUZZ)/kubelet_names.dict: agent/guard/kubelet_names.c
$(FUZZ)/manifest.dict: $(wildcard agent/base/yaml*.c agent/kube/manifest.c)
$(FUZZ)/policy.dict: $(wildcard agent/model/policy*.c)
$(FUZZ)/quantity.dict: agent/rules/quantity.c
$(FUZZ)/review.dict: agent/control/review_wire.c $(wildcard agent/rules/quota_state.c agent/rules/quota_usage.c)
$(FUZZ)/%.dict:
	@mkdir -p $(@D)
	@grep -hv '^#include' $^ | grep -oE '"[][:alnum:].:/*<[_-]{1,60}"' | sort -u >$@

# With file_read wrapped, no input can make a program read the machine's files.
$(ALL_FUZZERS:%=$(FUZZ)/%): $(FUZZ)/%: $(FUZZ)/tests/fuzz/%_fuzz.o $(FUZZ)/tests/fuzz/fuzz.o $(FUZZ)/libpodfence.a
	@echo "LD $@"
	@$(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer -Wl,--wrap=file_read -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIBRARIES)

$(FUZZ)/libpodfence.a: $(FUZZED)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(FUZZ)/agent/%.o: FUZZ_COVERAGE := -fsanitize=fuzzer-no-link
$(FUZZ)/%.o: %.c VERSION
	@mkdir -p $(@D)
	@echo "CC $< (for fuzzing)"
	@$(CLANG) $(SOURCE_FLAGS) -Itests $(FUZZ_FLAGS) $(FUZZ_COVERAGE) -MMD -MP -c -o $@ $<

$(BUILD)/read-wire: $(BUILD)/obj/tests/fuzz/read_wire.o $(filter-out %/agent/main.o $(BUILD)/obj/agent/cmd/%,$(OBJECTS))
	$(LINK_RELEASE)

test-programs: $(BUILD)/read-wire

.PHONY: fuzz fuzz-programs test-fuzz test-limits
fuzz-programs: $(FUZZ_PROGRAMS)

fuzz: $(FUZZ_PROGRAMS) ## Fuzz each of FUZZERS (all) for FUZZ_SECONDS (600)
	@tests/fuzz/run explore $(FUZZ_SECONDS) $(FUZZERS:%=$(FUZZ)/%)

test-fuzz: $(FUZZ_PROGRAMS) ## Replay the fuzzers' seeds and past finds, and fuzz each briefly (needs no root)
	@tests/fuzz/run check 2 $(FUZZERS:%=$(FUZZ)/%)

test-limits: $(BUILD)/podfence $(BUILD)/read-wire ## Try the limits on input under caps on memory and time (needs no root)
	@$(RUN_TESTS) tests/fuzz

-include $(FUZZED:.o=.d) $(wildcard $(FUZZ)/tests/fuzz/*.d $(BUILD)/obj/tests/fuzz/*.d)
