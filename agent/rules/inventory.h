/* What the audit knows of a cluster. Each object is reduced as it arrives, and its JSON is not kept. The file
 * names in origins are borrowed. */
#pragma once

#include "base/arena.h"
#include "rules/namespace.h"
#include "rules/pod.h"
#include "rules/quota.h"
#include "rules/quota_survey.h"
#include "rules/rbac.h"
#include "rules/secret_store.h"

/* A namespace that some object is in, whether or not the input defines it. */
struct inventory_namespace {
	struct map_entry entry;
	const char *name;
	/* Both NULL unless it is defined. Of several definitions, the one that enforces least. */
	struct namespace *object;
	json_t *labels;
	/* Those that run or may run; after inventory_finish, by workload. */
	struct LIST_OF(struct pod *) pods;
	struct quota_facts quota;
	/* The text of the last ConfigMap here that is named as podfence's policy is, or NULL. */
	const char *policy;
	struct origin policy_origin;
};

/* An ExternalSecret's need of one store. */
struct store_use {
	const struct inventory_namespace *namespace;
	const char *name, *store_title;
	struct origin origin;
};

struct inventory {
	/* Where the objects come from is rbac_source(). */
	struct rbac *rbac;
	/* The API server is 1.`cluster_minor`; 0 when that is not known. */
	unsigned cluster_minor;
	/* Of struct inventory_namespace, by name. */
	struct map namespaces;
	/* Every different definition; and by title, the last of each. */
	struct LIST_OF(struct secret_store *) stores;
	struct map stores_by_title;
	struct LIST_OF(struct store_use) store_uses;
	/* Those that can run an agent. */
	struct strings nodes;
	/* Objects that have a controller install a Helm chart. */
	size_t releases;
	struct origin first_release;
	/* Of the rules that need nothing but one object. */
	struct findings findings;
	struct strings unlisted_kinds;
	/* With the objects in them whose amounts cannot be read. */
	struct quota_survey quota_trees;
	struct unexamined_list quota_errors;
	struct arena arena;
};

int inventory_new(enum rbac_source source, struct inventory **inventory);
void inventory_free(struct inventory *inventory);
DEFINE_CLEANUP(struct inventory, inventory_free)

/* Passes over a kind that no rule reads. An object that makes no sense is -EINVAL. */
int inventory_add(struct inventory *inventory, const struct object *object);
/* Notes each kind that a cluster would not list, so that none is taken to be absent. */
int inventory_note_unlisted(struct inventory *inventory, const struct unexamined_list *unexamined);
/* After the last object. */
int inventory_finish(struct inventory *inventory);

struct inventory_namespace *inventory_find_namespace(const struct inventory *inventory, const char *name);
bool inventory_is_live(const struct inventory *inventory);
bool inventory_lacks(const struct inventory *inventory, const char *kind);
