/* Would a DaemonSet put a pod on this node? */
#pragma once

#include <stdbool.h>

#include "base/json.h"

/* `spec` is the pod template's. Taints that every node has while it starts, or that a DaemonSet tolerates by
 * itself, do not count. `labels` and `taints` may be NULL. */
bool placement_covers(const json_t *spec, const char *node, const json_t *labels, const json_t *taints);
