# The kernel programs, embedded in the binary as a skeleton, and their tests.
SKELETON := $(BUILD)/generated/guard.skel.h
# The programs read only UAPI types, so they need no kernel BTF and are the same on x86-64 and arm64.
BPF_FLAGS = -target bpf -mcpu=v2 -std=gnu11 -Iinclude -idirafter /usr/include/$(shell uname -m)-linux-gnu -ffreestanding

$(BUILD)/generated/guard.bpf.o: $(wildcard bpf/*) include/podfence/abi.h
	@mkdir -p $(@D)
	@echo "BPF $@"
	@$(CLANG) $(BPF_FLAGS) -O2 -g -Wall -Wextra -Wconversion -Werror -ffile-prefix-map=$(CURDIR)=. -c -o $@.full bpf/guard.bpf.c
	@$(BPFTOOL) gen object $@ $@.full

$(SKELETON): $(BUILD)/generated/guard.bpf.o
	@$(BPFTOOL) gen skeleton $< name guard_bpf >$@

$(BUILD)/obj/agent/guard/programs.o $(BUILD)/asan/agent/guard/programs.o: $(SKELETON)

BPF_TESTS := $(patsubst %.c,$(BUILD)/asan/%,$(sort $(wildcard tests/bpf/*_test.c)))
BPF_TEST_SUPPORT := $(patsubst %.c,$(BUILD)/asan/%.o,$(filter-out %_test.c,$(wildcard tests/bpf/*.c)))

$(BPF_TESTS): %: %.o $(BPF_TEST_SUPPORT) $(BUILD)/asan/libpodfence.a
	@echo "LD $@"
	@$(CC) $(SANITIZERS) -o $@ $^ -lcmocka $(LIBRARIES)

.PHONY: test-bpf
test-bpf: $(BPF_TESTS) ## Run frames through the kernel programs (needs root; attaches and sends nothing)
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

-include $(BPF_TESTS:=.d) $(BPF_TEST_SUPPORT:.o=.d)
