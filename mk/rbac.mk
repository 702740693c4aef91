# The program that compares the RBAC model with a real API server, for tests/api/rbac.bats.
RBAC_ORACLE := $(BUILD)/asan/tests/api/rbac_oracle
RBAC_ORACLE_OBJECTS := $(RBAC_ORACLE).o $(BUILD)/asan/tests/api/rbac_generate.o

$(RBAC_ORACLE): $(RBAC_ORACLE_OBJECTS) $(BUILD)/asan/libpodfence.a
	@echo "LD $@"
	@$(CC) $(SANITIZERS) -o $@ $^ $(LIBRARIES)

-include $(RBAC_ORACLE_OBJECTS:.o=.d)

test-programs: $(RBAC_ORACLE)
