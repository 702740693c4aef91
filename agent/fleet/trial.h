/* Puts each node's guard to the test: two guarded pods and a control probe it, and its counters must agree.
 */
#pragma once

#include "fleet/stage.h"
#include "fleet/sweep.h"
#include "model/verification.h"

struct trial_options {
	struct sweep_pace pace;
	/* One that a metadata proxy does not take. */
	uint16_t fence_port;
	/* Until this monotonic time, a node that lacks the ConfigMap's policy is waited for. */
	int64_t policy_deadline_ms;
};

/* Gives `verification` its nodes, which borrow from `nodes`, and their policies. It leaves no pod, also when
 * a signal ends it with -EINTR. */
int trial_run(struct kube_client *client, const struct release *release, const struct stage *stage,
	      const struct fleet_nodes *nodes, const struct trial_options *options,
	      struct verification *verification);
