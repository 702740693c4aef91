/* External Secrets' stores, and which namespaces may use them. */
#pragma once

#include <stdbool.h>

#include "base/list.h"
#include "base/map.h"
#include "model/object.h"

#define SECRETS_API_GROUP "external-secrets.io"

enum admission { ADMISSION_NO, ADMISSION_UNKNOWN, ADMISSION_YES };

struct secret_store {
	struct map_entry entry;
	/* "ClusterSecretStore vault" or "SecretStore team-a/vault". */
	char *title;
	/* `namespace` is "" for a ClusterSecretStore. */
	char *namespace, *name;
	struct origin origin;
	/* It has no credentials of its own, so the operator's apply. */
	bool borrows_identity;
	/* As written, or NULL. */
	json_t *conditions;
	/* Of all its conditions, since any one part admits. With no conditions, `selectors` has an empty one.
	 */
	struct strings names;
	json_t *selectors;
	struct LIST_OF(struct pcre2_real_code_8 *) patterns;
	/* A namespace that a selector or pattern admits has a label, as "KEY=VALUE\n", that starts with one
	 * of these. */
	struct strings label_prefixes;
	/* Some selector needs more of a namespace than its name. */
	bool reads_labels;
};

/* From a ClusterSecretStore or a SecretStore. */
int secret_store_new(const struct object *object, struct secret_store **store);
void secret_store_free(struct secret_store *store);
DEFINE_CLEANUP(struct secret_store, secret_store_free)

bool secret_store_equal(const struct secret_store *a, const struct secret_store *b);
/* A new string, or NULL when memory runs out. */
char *secret_store_title(const char *namespace, const char *name);
/* `labels` is NULL for a namespace whose labels are not known. Returns an `enum admission`, or an error. */
int secret_store_admits(const struct secret_store *store, const char *namespace, const json_t *labels);
/* Whether it admits a new namespace, whatever that is called. Returns 1, 0 or an error. */
int secret_store_is_open(const struct secret_store *store);
