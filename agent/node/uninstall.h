#pragma once

/* Removes the boot unit, then every program and pin. `host_root` is where this process sees the host's "/".
 */
int uninstall_node(const char *bpffs, const char *host_root);
