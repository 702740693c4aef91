/* The names that the kubelet gives to cgroups and log directories. Pure. */
#pragma once

#include <stdbool.h>

#include "model/node_status.h"

/* "kubepods", "kubepods.slice", or the same under a parent slice, such as "kubelet-kubepods.slice". */
bool kubelet_name_is_kubepods(const char *name);
/* A QoS class: "burstable", "kubepods-besteffort.slice". */
bool kubelet_name_is_tier(const char *name);
/* "podUID", or "kubepods-burstable-podUID.slice" with "_" for "-". */
bool kubelet_name_parse_cgroup(const char *name, char uid[POD_UID_SIZE]);
/* "NAMESPACE_NAME_UID". Fills those three fields, and empties the others. */
bool kubelet_name_parse_logs(const char *name, struct pod_identity *identity);
