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
