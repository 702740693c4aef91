#include "model/node_status.h"

void node_status_done(struct node_status *status)
{
	policy_free(TAKE(status->policy));
	strings_done(&status->kubepods);
	LIST_DONE(&status->uplinks);
	LIST_DONE(&status->pods);
	LIST_DONE(&status->history);
	LIST_DONE(&status->exposures);
}

bool node_status_is_enforcing(const struct node_status *status)
{
	return !status->problem[0] && status->policy->mode == POLICY_ENFORCE;
}

struct policy_decision pod_decide(const struct policy *policy, const struct pod_identity *identity,
				  bool contested)
{
	if (contested || !identity->name[0])
		return (struct policy_decision){
			policy->mode == POLICY_ENFORCE ? VERDICT_GUARDED : VERDICT_OBSERVED, NULL};
	return policy_decide(
		policy,
		&(struct policy_subject){identity->namespace, identity->name,
					 identity->service_account[0] ? identity->service_account : NULL});
}

const char *pod_verdict_name(const struct pod_status *pod)
{
	return pod->identity.name[0] ? verdict_name(pod->decision.verdict) : "unknown";
}

const char *layer_name(enum layer layer)
{
	return layer == LAYER_REFUSE ? "refuse" : "fence";
}
