/* The names of the objects seen in a collection, to tell what is new and what is gone. Zeroed, it is empty.
 */
#pragma once

#include <stdbool.h>

#include "base/json.h"
#include "base/map.h"

struct kube_key {
	struct map_entry entry;
	/* For the owner; false at first. */
	bool marked;
	/* "NAMESPACE/NAME", or "NAME". */
	char text[];
};

struct kube_keys {
	struct map map;
};

/* Finds the object's key, or adds it. -EBADMSG for an object with no name. */
int kube_keys_get(struct kube_keys *keys, const json_t *object, struct kube_key **key);
void kube_keys_remove(struct kube_keys *keys, struct kube_key *key);
void kube_keys_done(struct kube_keys *keys);
