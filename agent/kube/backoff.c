#include "kube/backoff.h"

#include <sys/param.h>

#include "base/random.h"

int64_t kube_backoff_next(struct kube_backoff *backoff, int64_t retry_after_ms)
{
	const int64_t least =
		MIN(MAX(backoff->least_ms * 2, KUBE_BACKOFF_FIRST_MS), KUBE_BACKOFF_LAST_MS / 2);

	backoff->least_ms = least;
	return MAX(least, MIN(retry_after_ms, KUBE_RETRY_AFTER_LIMIT_MS)) +
	       (int64_t)random_below((uint64_t)least);
}
