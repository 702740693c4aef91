/* What an object counts for in a quota, by the API server's own rules. Each function adds to `usage`. */
#pragma once

#include "rules/quota_amounts.h"

/* What a namespace's LimitRanges give a container that states nothing. Zeroed, it gives nothing. */
struct container_defaults {
	struct amounts requests, limits;
};

int container_defaults_add(struct container_defaults *defaults, const json_t *limit_range);
void container_defaults_done(struct container_defaults *defaults);

/* `defaults` is NULL for a pod that has been through the API server's defaulting. One that names too many
 * resources is -ERANGE, and counts for QUANTITY_LIMIT of CPU and memory. */
int quota_usage_of_pod(const json_t *pod, const struct container_defaults *defaults, struct amounts *usage);
int quota_usage_of_volume_claim(const json_t *claim, struct amounts *usage);
int quota_usage_of_service(const json_t *service, struct amounts *usage);

/* Whether the three above account for a resource. The rest are counts that only the API server keeps. */
bool quota_usage_covers(const char *resource);
/* Whether a quota on this resource refuses the pod, because a container does not state its need. */
bool quota_usage_is_unstated(const json_t *pod, const char *resource);
/* A new pod that holds only what quota_usage_of_pod reads, or NULL when memory runs out. */
json_t *quota_usage_reduce_pod(const json_t *pod);
