# The container image, built with no daemon.
IMAGE ?= localhost/podfence:$(VERSION)

.PHONY: image
image: $(BUILD)/podfence.oci.tar ## Build the container image, build/podfence.oci.tar

$(BUILD)/podfence.oci.tar: $(BUILD)/podfence $(wildcard deploy/image/*.sh) $(BUILD)/image-name
	@echo "IMAGE $@ ($(IMAGE))"
	@deploy/image/archive.sh $< $(IMAGE) $@

# Touched only when IMAGE changes, so that a new name makes a new archive.
.PHONY: image-name-check
$(BUILD)/image-name: image-name-check
	@mkdir -p $(@D)
	@echo $(IMAGE) | cmp -s - $@ || echo $(IMAGE) >$@

# The next release, as the upgrade test needs it: the same program with another pin layout.
NEXT := $(BUILD)/next-layout
NEXT_SOURCES := $(wildcard agent/guard/*.c)
NEXT_OBJECTS := $(NEXT_SOURCES:%.c=$(NEXT)/%.o)

.PHONY: upgrade-image
upgrade-image: $(NEXT)/podfence.oci.tar

$(NEXT)/podfence.oci.tar: $(NEXT)/podfence $(wildcard deploy/image/*.sh)
	@echo "IMAGE $@"
	@deploy/image/archive.sh $< localhost/podfence:next-layout $@

$(NEXT)/podfence: $(NEXT_OBJECTS) $(filter-out $(NEXT_SOURCES:%.c=$(BUILD)/obj/%.o),$(OBJECTS))
	@echo "LD $@"
	@$(CC) -pie $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# The ordinary object stands for the headers that it depends on.
$(NEXT)/%.o: %.c $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -DPODFENCE_LAYOUT=2 -fPIE -c -o $@ $<
