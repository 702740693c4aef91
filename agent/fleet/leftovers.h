/* What is left of podfence in the API once its DaemonSet has gone. */
#pragma once

#include "kube/client.h"

/* The pod spec of one of podfence's workloads in its namespace, or NULL when there is none. */
int leftovers_find_pod_spec(struct kube_client *client, const char *namespace, json_t **spec);
/* Deletes the objects with podfence's label, in its namespace and outside any, and adds "Kind/NAME" of each
 * to `deleted`. */
int leftovers_delete(struct kube_client *client, const char *namespace, struct strings *deleted);
/* Removes the nodes' taints, labels and annotations that start with "podfence/". */
int leftovers_unmark_nodes(struct kube_client *client);
