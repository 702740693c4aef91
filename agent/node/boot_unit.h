/* The systemd unit that guards a node from boot until the DaemonSet's agent runs. It is installed as
 * files alone, with no call to systemd. `host_root` is where this process sees the host's "/". */
#pragma once

#include <stddef.h>
#include <stdio.h>

#define BOOT_UNIT_NAME "podfence.service"
#define BOOT_UNIT_DIRECTORY "/etc/systemd/system"
/* Holds the program and its policy. */
#define BOOT_UNIT_HOME "/var/lib/podfence"

struct boot_unit {
	/* The file on the host that has the current policy, or NULL. */
	const char *policy_path;
	/* The policy for when that file is gone. NULL keeps the one installed before. */
	const char *snapshot;
	/* More options for `podfence agent`. */
	char *const *agent_options;
	size_t agent_option_count;
};

/* Copies the running program to the host, and writes and enables the unit. */
int boot_unit_install(const char *host_root, const struct boot_unit *unit);
/* Removes all that boot_unit_install wrote, upon which the unit's agent exits by itself. Returns 1 if there
 * was a unit or a program, else 0. Needs only BOOT_UNIT_DIRECTORY and BOOT_UNIT_HOME writable; the latter
 * stays, empty, if it is a mount point. */
int boot_unit_remove(const char *host_root);
/* Prints the same unit for a program that a package has installed. */
int boot_unit_print(FILE *out, const char *program, const struct boot_unit *unit);
