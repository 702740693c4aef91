/* An errand's pod as the API server takes it and tells of it. No I/O. */
#pragma once

#include "fleet/errand.h"
#include "model/node_status.h"

#define RUN_LABEL "podfence/run"

/* NULL when memory runs out. */
json_t *errand_pod_make(const struct errand_pod *pod, const struct errands_options *options);
/* Whether the pod has ended, or never will. `text` says what it waits for, or holds the outcome's failure. */
bool errand_pod_has_ended(const json_t *pod, char text[PROBLEM_SIZE], struct errand_outcome *outcome);
