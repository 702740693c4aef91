/* Short-lived pods on chosen nodes: each is created, followed to its end and deleted. One watch serves all.
 */
#pragma once

#include "kube/client.h"

enum { RUN_ID_SIZE = 8 };

struct errands;

/* What every errand's pod is made from. The JSON is borrowed, and may be NULL. */
struct errand_pod {
	const char *namespace, *name, *node, *image;
	const json_t *arguments, *pull_secrets, *owner;
	/* Merged over the pod's spec and its container, which otherwise meet the restricted standard. */
	const json_t *spec, *container;
};

struct errand_outcome {
	/* Why the container did not run to its end; else NULL. */
	const char *failure;
	int exit_code;
	/* Its termination message or, if it failed without one, the end of its log. */
	const char *message;
};

/* Lives inside its owner, which must outlive the errand or errands_close. */
struct errand_listener {
	/* Called once, from the loop. */
	void (*ended)(struct errand_listener *listener, const struct errand_outcome *outcome);
};

struct errands_options {
	/* The pods' component label, and what tells this run's from any other's. */
	const char *component, *run_id;
	/* NULL for pods in several. */
	const char *namespace;
	int64_t timeout_ms;
};

void errands_make_run_id(char id[RUN_ID_SIZE]);
/* The strings of `options` must outlive it. */
int errands_new(struct kube_client *client, const struct errands_options *options, struct errands **errands);
int errands_start(struct errands *errands, const struct errand_pod *pod, struct errand_listener *listener);
/* Calls no listener again, and blocks until every pod is deleted. Fails if one may be left. */
int errands_close(struct errands *errands);
void errands_free(struct errands *errands);
DEFINE_CLEANUP(struct errands, errands_free)
