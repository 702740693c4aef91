/* How long to wait after a fault. Zeroed, it starts again from the shortest wait. */
#pragma once

#include <stdint.h>

enum { KUBE_BACKOFF_FIRST_MS = 800, KUBE_BACKOFF_LAST_MS = 30000, KUBE_RETRY_AFTER_LIMIT_MS = 300000 };

struct kube_backoff {
	int64_t least_ms;
};

/* Doubles from 0.8 s to 30 s, and is no less than what the server asked for. Each wait is drawn from a range,
 * so that a cluster's nodes do not come back together. */
int64_t kube_backoff_next(struct kube_backoff *backoff, int64_t retry_after_ms);
