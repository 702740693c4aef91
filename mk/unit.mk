# tests/unit/NAME_test.c is one cmocka program; the other files in tests/unit are shared by all of them.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/asan/%,$(sort $(wildcard tests/unit/*_test.c)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/asan/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(BUILD)/asan/libpodfence.a
	@echo "LD $@"
	@$(CC) $(SANITIZERS) -o $@ $^ -lcmocka $(LIBRARIES)

.PHONY: test-unit
test-unit: $(UNIT_TESTS) ## Run the unit tests (needs no root)
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

-include $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d)
