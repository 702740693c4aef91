/* One audit of the cluster, for the surveyor's thread. It blocks. */
#pragma once

#include <stdatomic.h>

#include "control/workloads.h"

/* Gives up with -EINTR once `wanted` is false. `baseline_path` may be NULL. */
int surveyor_audit(struct kube_client *client, const struct workloads *workloads, const char *baseline_path,
		   const atomic_bool *wanted, struct audit *audit);
