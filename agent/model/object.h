/* A Kubernetes object on its way from a source to the rules. Nothing here outlives the call that gets it,
 * except `origin.file`, which lives as long as the source. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/json.h"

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
