/* For commands: a whole collection, one object at a time. The next page is fetched while this one is
 * visited, and no more than those two are held. It blocks, as kube/blocking.h does. */
#pragma once

#include "kube/client.h"
#include "kube/query.h"

struct kube_visitor {
	/* `object` has its kind and apiVersion, and is freed afterwards unless json_incref keeps it. It may
	 * send blocking requests. An error ends the list. */
	int (*visit)(struct kube_visitor *visitor, json_t *object);
};

/* When the server's snapshot expires between pages, lists again and skips what was already visited.
 * -ENOENT when the cluster has no such resource, -EACCES when we may not list it. */
int kube_list(struct kube_client *client, const struct kube_query *query, struct kube_visitor *visitor);
/* Collects a small collection into a new array. */
int kube_list_all(struct kube_client *client, const struct kube_query *query, json_t **objects);
