# The Debian package: what `make install` installs, and deploy/deb.
DEB_MAINTAINER ?= podfence <podfence@maintainer.invalid>
DEB_ROOT := $(BUILD)/deb-root

.PHONY: deb
deb: $(BUILD)/podfence ## Build the Debian package, build/podfence_VERSION-1_ARCH.deb
	@rm -rf $(DEB_ROOT)
	@$(MAKE) --no-print-directory install DESTDIR=$(DEB_ROOT) PREFIX=/usr SYSCONFDIR=/etc \
		ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	@deploy/deb/pack.sh $(DEB_ROOT) $(VERSION)-1 '$(DEB_MAINTAINER)' $(BUILD)
	@rm -rf $(DEB_ROOT)
