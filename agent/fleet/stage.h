/* Where verify's pods run: a temporary namespace for the guarded ones, and an exempt one for the control. */
#pragma once

#include "fleet/errand.h"
#include "fleet/release.h"

/* Zeroed, it is empty. */
struct stage {
	char run_id[RUN_ID_SIZE];
	char namespace[NAMESPACE_SIZE], control_namespace[NAMESPACE_SIZE];
	/* The temporary namespace, as the owner of all the rest: deleting it is a whole clean-up. */
	json_t *owner;
	/* Copies of the agent's, under the same names in both namespaces. */
	json_t *pull_secrets;
	bool may_exist;
};

/* Names the namespaces, from the policy alone. `control_namespace` may be NULL. */
int stage_plan(struct stage *stage, const struct release *release, const char *control_namespace);
/* Returns once pods can be created. Also removes what runs that were killed long ago left. */
int stage_build(struct stage *stage, struct kube_client *client, const struct release *release);
/* Needed even after a failed stage_build. */
int stage_remove(struct stage *stage, struct kube_client *client);
void stage_done(struct stage *stage);
