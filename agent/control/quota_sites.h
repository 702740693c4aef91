/* The ResourceQuotas of each namespace, as the API server enforces them. */
#pragma once

#include "base/map.h"
#include "rules/quota_state.h"

/* Marks an allocated quota that holds counts, whose charges the webhook must see. */
#define QUOTA_COUNTS_LABEL "podfence/counts"

struct native_quota {
	char *name;
	/* `hard` is as written. `enforced` and `used` are its status, under the ledger's names. */
	struct amounts hard, enforced, used;
	char uid[QUOTA_UID_SIZE], owner_uid[QUOTA_UID_SIZE];
	bool scoped, labelled, labelled_counts, has_finalizers;
	/* Its status has caught up with `hard`. */
	bool settled;
};

struct quota_site {
	struct map_entry entry;
	struct LIST_OF(struct native_quota) quotas;
	uint64_t changes;
	/* The allocator's. */
	bool due, queued, busy, warned;
	int64_t not_before_ms;
	/* What its allocated quota is to hold. It is `planned` anew only at a sweep, or else in a burst each
	 * write's own echo would find it outdated and start the next. */
	struct amounts allocation;
	bool planned;
	/* When a count was last charged here; and since when a write makes way for charges, or 0. */
	int64_t counted_ms, yielded_ms;
	/* Of a root: when its tree last admitted usage, and was last swept. */
	int64_t charged_ms, swept_ms;
	char namespace[];
};

struct quota_site *quota_sites_find(const struct map *sites, const char *namespace);
int quota_sites_enter(struct map *sites, const char *namespace, struct quota_site **site);
void quota_sites_remove(struct map *sites, struct quota_site *site);

/* `site` may be NULL. */
struct native_quota *quota_site_find(const struct quota_site *site, const char *name);
/* With a NULL `object`, forgets it. */
int quota_site_observe(struct quota_site *site, const char *name, const json_t *object);

bool native_quota_is_scoped(const json_t *object);
/* The first resource of `growth` that the API server would refuse by this quota, or NULL. */
const struct amount *native_quota_lacks(const struct native_quota *quota, const struct amounts *growth);
