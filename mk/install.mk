# Installing the binary, with the files that it writes about itself.
PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
# When cross-compiling, name one that runs here.
HOST_PODFENCE ?= $(BUILD)/podfence

SHARE := $(BUILD)/share
COMPLETIONS := $(addprefix $(SHARE)/completion.,bash zsh fish)

$(COMPLETIONS): $(SHARE)/completion.%: $(HOST_PODFENCE)
	@mkdir -p $(@D)
	$(HOST_PODFENCE) completion $* >$@

$(SHARE)/podfence.1: $(HOST_PODFENCE)
	@mkdir -p $(@D)
	$(HOST_PODFENCE) manual >$@

.PHONY: install commands
install: $(BUILD)/podfence $(SHARE)/podfence.1 $(COMPLETIONS) ## Install under PREFIX (/usr/local) and DESTDIR
	install -D $(BUILD)/podfence "$(DESTDIR)$(PREFIX)/bin/podfence"
	ln -sf podfence "$(DESTDIR)$(PREFIX)/bin/kubectl-podfence"
	install -Dm644 $(SHARE)/podfence.1 "$(DESTDIR)$(PREFIX)/share/man/man1/podfence.1"
	install -Dm644 $(SHARE)/completion.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/podfence"
	install -Dm644 $(SHARE)/completion.zsh "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_podfence"
	install -Dm644 $(SHARE)/completion.fish "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/podfence.fish"
	$(HOST_PODFENCE) install-unit --print-for "$(abspath $(PREFIX))/bin/podfence" \
		--policy "$(SYSCONFDIR)/podfence/policy.yaml" >$(SHARE)/podfence.service
	install -Dm644 $(SHARE)/podfence.service "$(DESTDIR)$(PREFIX)/lib/systemd/system/podfence.service"

commands: $(HOST_PODFENCE) ## Write docs/commands.md from the command tables
	$(HOST_PODFENCE) manual -o markdown >docs/commands.md
