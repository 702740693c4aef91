/* One named object, kept current by a watch. Its role needs list and watch for that name alone. */
#pragma once

#include "kube/watch.h"

/* Lives inside its owner. Set `changed`, and zero the rest. */
struct mirror {
	/* Also called when the first list has ended. */
	void (*changed)(struct mirror *mirror);
	/* NULL while there is none. */
	json_t *object;
	/* Of the object, for requests. */
	char *path;

	char *collection, *selector;
	struct kube_watch_listener listener;
	struct kube_watch *watch;
	bool failing;
};

/* `api` is as "/apis/apps/v1". `namespace` is NULL for a kind that has none. */
int mirror_start(struct mirror *mirror, struct kube_client *client, const char *api, const char *namespace,
		 const char *resource, const char *name);
/* Whether `object` has ever been the API server's word. */
bool mirror_is_known(const struct mirror *mirror);
void mirror_done(struct mirror *mirror);

/* For any watch's state_changed: logs the first fault of a run, and its end. */
void mirror_log_state(const char *path, bool synced, bool *failing);
