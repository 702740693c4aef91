# The next release, as the upgrade test needs it: the same program with another pin layout.
NEXT := $(BUILD)/next-layout
NEXT_SOURCES := $(wildcard agent/guard/*.c)
NEXT_OBJECTS := $(NEXT_SOURCES:%.c=$(NEXT)/%.o)

.PHONY: upgrade-image
upgrade-image: $(NEXT)/podfence.oci.tar
test-programs: $(NEXT)/podfence

$(NEXT)/podfence.oci.tar: $(NEXT)/podfence $(wildcard deploy/image/*.sh)
	@echo "IMAGE $@"
	@deploy/image/archive.sh $< localhost/podfence:next-layout $@

$(NEXT)/podfence: $(NEXT_OBJECTS) $(filter-out $(NEXT_SOURCES:%.c=$(BUILD)/obj/%.o),$(OBJECTS))
	$(LINK_RELEASE)

# The ordinary object stands for the headers that it depends on.
$(NEXT)/%.o: %.c $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -DPODFENCE_LAYOUT=2 -fPIE -c -o $@ $<
