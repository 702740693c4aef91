/* Kubernetes label selectors: `matchLabels` and `matchExpressions`. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

/* Refuses a selector that the API server would refuse, and says why. */
int selector_check(const json_t *selector);
/* An empty selector matches everything; an absent, null or invalid one, nothing. `labels` may be NULL. */
bool selector_matches(const json_t *selector, const json_t *labels);
