/* Keeps its listener in step with a collection, for ever: lists, watches, and recovers from every fault. It
 * holds one object at a time, and the names of the rest. */
#pragma once

#include "kube/client.h"
#include "kube/query.h"

struct kube_watch;

/* `key` is "NAMESPACE/NAME", or "NAME" for an object outside any. No callback may free the watch. */
struct kube_watch_listener {
	/* The object was listed, added or changed; it may be a new one under an old key. After an error the
	 * watch backs off and offers it again. */
	int (*put)(struct kube_watch_listener *listener, const char *key, json_t *object);
	/* It was deleted, or is missing from a complete new list. */
	void (*removed)(struct kube_watch_listener *listener, const char *key);
	/* Optional: after each fault, with error_message() set, and each time that it is in step again. */
	void (*state_changed)(struct kube_watch_listener *listener, bool synced);
};

struct kube_watch_state {
	/* Some list was completed, so that the listener's view is whole, if perhaps old. */
	bool listed;
	/* Listed, and watched without a fault since. */
	bool synced;
	uint64_t errors;
};

/* The client, the listener and what `query` points to must outlive the watch. */
int kube_watch_new(struct kube_client *client, const struct kube_query *query,
		   struct kube_watch_listener *listener, struct kube_watch **watch);
void kube_watch_free(struct kube_watch *watch);
DEFINE_CLEANUP(struct kube_watch, kube_watch_free)

struct kube_watch_state kube_watch_state(const struct kube_watch *watch);
