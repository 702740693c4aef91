# Installing a binary, with the files that it writes about itself.
PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
# When cross-compiling, name one that runs here.
HOST_PODFENCE ?= $<

# $(call install_output,ARGUMENTS,FILE). It writes nothing under $(BUILD), where root's files would get in the way.
install_output = umask 022 && mkdir -p "$$(dirname "$(DESTDIR)$2")" && $(HOST_PODFENCE) $1 >"$(DESTDIR)$2"

define INSTALL_PROGRAM
@echo "INSTALL $(DESTDIR)$(PREFIX)"
@umask 022 && mkdir -p "$(DESTDIR)$(PREFIX)/bin"
@install $< "$(DESTDIR)$(PREFIX)/bin/podfence"
@ln -sf podfence "$(DESTDIR)$(PREFIX)/bin/kubectl-podfence"
@$(call install_output,manual,$(PREFIX)/share/man/man1/podfence.1)
@$(call install_output,completion bash,$(PREFIX)/share/bash-completion/completions/podfence)
@$(call install_output,completion zsh,$(ZSH_COMPLETIONS)/_podfence)
@$(call install_output,completion fish,$(PREFIX)/share/fish/vendor_completions.d/podfence.fish)
endef

UNIT_ARGUMENTS = install-unit --print-for "$(abspath $(PREFIX))/bin/podfence" --policy "$(SYSCONFDIR)/podfence/policy.yaml"

.PHONY: install install-cli commands
install: $(BUILD)/podfence ## Install under PREFIX (/usr/local) and DESTDIR
	$(INSTALL_PROGRAM)
	@$(call install_output,$(UNIT_ARGUMENTS),$(PREFIX)/lib/systemd/system/podfence.service)

install-cli: $(BUILD)/cli/podfence ## Install the build for laptops in the same way
	$(INSTALL_PROGRAM)

commands: $(BUILD)/podfence ## Write docs/commands.md from the command tables
	$< manual -o markdown >docs/commands.md
