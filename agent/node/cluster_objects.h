/* The node's pods and the cluster's namespaces, reduced to what the cross-checks read. No I/O. */
#pragma once

#include "base/map.h"
#include "rules/cross_check.h"

/* Namespaces with no pod on this node are reported by every node, so only the first so many by name are. */
enum { CLUSTER_OTHER_NAMESPACE_LIMIT = 100 };

struct cluster_pod {
	struct map_entry entry;
	struct pod *pod;
	/* Part of it was too large to read. */
	bool abridged;
	/* "NAMESPACE/NAME". */
	char key[];
};

/* Zeroed, it is empty. */
struct cluster_objects {
	struct map pods;
	/* Sorted by name. */
	struct LIST_OF(struct namespace *) namespaces;
	/* As in struct cross_check. */
	unsigned cluster_minor;
};

/* `pod` lasts until that key is put again or removed. */
int cluster_objects_put_pod(struct cluster_objects *objects, const char *key, const json_t *json,
			    const struct pod **pod);
void cluster_objects_remove_pod(struct cluster_objects *objects, const char *key);
int cluster_objects_put_namespace(struct cluster_objects *objects, const json_t *json);
void cluster_objects_remove_namespace(struct cluster_objects *objects, const char *name);
void cluster_objects_done(struct cluster_objects *objects);

/* As cluster_findings. */
int cluster_objects_check(const struct cluster_objects *objects, const struct policy *policy,
			  struct findings *findings, size_t *omitted);
