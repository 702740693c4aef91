/* The pods that ran before the guard did, and may hold the node's credentials. */
#pragma once

#include "guard/maps.h"

/* Call when the guard has just been attached. `detached_ms` is when it was last on, or 0. Returns the count.
 */
int exposure_note(const struct maps *maps, const char *pod_logs, const struct policy *policy,
		  int64_t detached_ms);
/* Forgets them after a day, which outlasts the credentials that the clouds hand out. */
int exposure_sweep(const struct maps *maps);
