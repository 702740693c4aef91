# The binary for arm64, linked against Debian's libraries, which are unpacked under $(BUILD) and not installed.
ARM64 := $(BUILD)/arm64
ARM64_SYSROOT := $(abspath $(ARM64)/sysroot)
ARM64_SUITE ?= bookworm
ARM64_PACKAGES = libc6-dev $(shell awk '/^[a-z]/ { print $$2 }' mk/libraries.txt)
ARM64_APT = tests/lab/debian-apt $(ARM64)/apt $(ARM64_SUITE) arm64 get -qq
ARM64_LIBRARY_PATH := $(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu:$(ARM64_SYSROOT)/lib/aarch64-linux-gnu

# Absolute links would lead out of the sysroot, so they are pointed back into it.
$(ARM64)/sysroot.done: mk/cross.mk mk/libraries.txt
	@echo "SYSROOT $(ARM64_SYSROOT)"
	@rm -rf $(ARM64_SYSROOT) $(ARM64)/apt
	@$(ARM64_APT) --error-on=any update
	@$(ARM64_APT) --download-only install $(ARM64_PACKAGES) >/dev/null
	@for package in $(ARM64)/apt/archives/*.deb; do dpkg-deb -x $$package $(ARM64_SYSROOT) || exit; done
	@find $(ARM64_SYSROOT) -lname '/*' -exec sh -c 'ln -sfnr "$$0$$(readlink "$$1")" "$$1"' $(ARM64_SYSROOT) {} \;
	@rm -rf $(ARM64)/apt
	@touch $@

.PHONY: cross-arm64
cross-arm64: $(ARM64)/sysroot.done ## Cross-compile build/arm64/podfence (needs `tests/setup vm`)
	+@PKG_CONFIG_SYSROOT_DIR=$(ARM64_SYSROOT) \
		PKG_CONFIG_LIBDIR=$(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM64_SYSROOT)/usr/share/pkgconfig \
		$(PARALLEL_MAKE) all BUILD=$(ARM64) CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_SYSROOT)' \
		LDFLAGS='-Wl,-rpath-link,$(ARM64_LIBRARY_PATH)'
