# Other kernels, in guests.
KERNELS ?= 6.1 newest

.PHONY: test-vm test-vm-quick
test-vm: ## Run the kernel and guard tests under each of KERNELS, and the tests that need systemd (root)
	@tests/setup vm
	+@$(PARALLEL_MAKE) test-images $(BPF_TESTS)
	@$(RUN_TESTS) --jobs 1 $(addprefix guest:,$(KERNELS)) tests/vm

test-vm-quick: test-programs $(BPF_TESTS) ## Run the part of that which `make test` runs (root)
	@$(RUN_TESTS) guest:6.1:quick
