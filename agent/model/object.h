/* A Kubernetes object on its way from a source to the rules. Nothing here outlives the call that gets it,
 * except `origin.file`, which lives as long as the source. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/json.h"

#define APP_NAME_LABEL "app.kubernetes.io/name"
#define APP_COMPONENT_LABEL "app.kubernetes.io/component"
#define PODFENCE_SELECTOR APP_NAME_LABEL "=podfence"
#define AGENT_SELECTOR PODFENCE_SELECTOR "," APP_COMPONENT_LABEL "=agent"

/* Where an object was read; NULL and 0 in a live cluster. */
struct origin {
	const char *file;
	size_t line;
};

struct object {
	/* Never NULL. `group` is "" for the core group. `namespace` is the object's own or else the default,
	 * and means nothing for a kind that has none. */
	const char *group, *kind, *namespace, *name;
	const json_t *json;
	struct origin origin;
	/* A kustomize patch: what it leaves out is set elsewhere. */
	bool is_patch;
};

/* The entry of `status.conditions` with that type, if its status is True; else NULL. */
const json_t *object_true_condition(const json_t *json, const char *type);
/* Whether it is named podfence's by its labels, which anyone can set. */
bool object_is_labelled_ours(const json_t *json);
/* "a Fargate node" or "a virtual node", which run no DaemonSet; else NULL. */
const char *object_serverless_node(const json_t *node);
