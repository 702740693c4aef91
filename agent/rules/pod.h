/* A Pod, or the pod template of a workload, reduced to what the rules read. */
#pragma once

#include <stdbool.h>

#include "model/object.h"
#include "model/pod_facts.h"
#include "rules/pod_powers.h"
#include "rules/pod_security.h"

struct pod {
	/* For a template, `name` is one that its pods might have, and `uid` is "". */
	struct pod_facts facts;
	/* The two halves of `facts.workload`. */
	const char *workload_kind, *workload_name;
	/* "" until it is scheduled. */
	const char *node;
	struct pod_security security;
	struct pod_powers powers;
	bool is_template, ready;
	/* It will run no more: a pod or Job that has ended, or a Deployment's old ReplicaSet. */
	bool finished;
	/* It has the labels of podfence's agent. Anyone can set those. */
	bool labelled_agent;
	/* The caller's to set. */
	struct origin origin;
};

/* Whether it is Pod, or one of Kubernetes' own kinds of workload. */
bool pod_kind_is_known(const char *group, const char *kind);
/* Whether an object is a pod or a workload: one of Kubernetes' own, or any other with containers under
 * spec.template.spec. */
bool pod_is_in(const struct object *object);
/* `kind` is "Pod" or that of a workload. `namespace` is for an object that names none, and may be NULL.
 * The result is one block: release it with free(). */
int pod_reduce(const char *kind, const json_t *json, const char *namespace, struct pod **pod);
