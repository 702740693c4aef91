/* Walking a pod's spec as JSON. */
#pragma once

#include "base/json.h"

enum { POD_HANDLER_COUNT = 10 };

/* The regular containers, then the init and the ephemeral ones; NULL past the last. */
const json_t *pod_spec_container(const json_t *spec, size_t index);
/* The host that one of a container's probes or hooks names, or NULL; `index` is below POD_HANDLER_COUNT. */
const char *pod_spec_handler_host(const json_t *container, size_t index);
