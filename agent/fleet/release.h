/* podfence as it is installed in a cluster, read from its live objects. */
#pragma once

#include "kube/client.h"
#include "model/node_status.h"

/* Zeroed, it is empty. */
struct release {
	char namespace[NAMESPACE_SIZE];
	json_t *daemonset;
	/* Parts of `daemonset`: its pods' spec, and the agent's container. */
	const json_t *spec, *container;
	long port;
	/* The header line that opens /status; NULL when it is open. */
	char *token_header;
	/* The ConfigMap's, which the nodes run or soon will. */
	struct policy *policy;
};

/* `given` unless that is NULL, else the one that podfence's ClusterRoleBinding names, else kube-system. */
int release_find_namespace(struct kube_client *client, const char *given, char namespace[NAMESPACE_SIZE]);
/* -ESRCH when there is no DaemonSet. */
int release_read(struct kube_client *client, const char *given_namespace, struct release *release);
void release_done(struct release *release);
