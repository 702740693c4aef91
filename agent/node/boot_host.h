#pragma once

/* Why a unit installed below `host_root` would not run at the next boot; NULL if it would. Looks at the
 * host's /etc, /sys/fs/cgroup and BOOT_UNIT_HOME alone. */
int boot_host_obstacle(const char *host_root, const char **obstacle);
