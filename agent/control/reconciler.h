/* Brings objects to where they should be, one patch at a time, and tries again after a failure. */
#pragma once

#include "kube/client.h"

/* Lives inside its owner. Set the first fields, and zero the rest. */
struct reconciler {
	/* Looks at the present state, and calls reconciler_patch once at most. It runs again after that
	 * patch. */
	int (*step)(struct reconciler *reconciler);
	/* Optional: the patch was stored, and this is the object now. */
	void (*stored)(struct reconciler *reconciler, const json_t *object);
	/* For the log: "keep the Lease". */
	const char *purpose;
	struct kube_client *client;

	struct kube_call call;
	struct loop_timer timer;
	bool failing;
};

/* Has `step` run within `delay_ms`, or else when the patch that is under way ends. */
void reconciler_wake(struct reconciler *reconciler, int64_t delay_ms);
/* Takes `patch`; NULL counts as a failed allocation. */
int reconciler_patch(struct reconciler *reconciler, const char *path, const char *type, json_t *patch);
void reconciler_done(struct reconciler *reconciler);
