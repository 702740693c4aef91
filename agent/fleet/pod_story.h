/* What happened to one pod: from its node's agent or, for a user who may not ask that, from its Events. */
#pragma once

#include "fleet/release.h"
#include "model/denials.h"

/* `story` starts zeroed but for the pod's namespace and name. `release` starts zeroed, and has a policy
 * afterwards if the user may read it. */
int pod_story_read(struct kube_client *client, const char *agent_namespace, struct release *release,
		   struct pod_story *story);
