/* Objects from manifest files or from a live cluster, one at a time. What cannot be read is recorded as not
 * examined, and the rest is still delivered. */
#pragma once

#include "base/arena.h"
#include "kube/client.h"
#include "kube/query.h"
#include "model/audit.h"
#include "model/object.h"

enum { SOURCE_FILE_LIMIT = 1 << 30 };

/* Lives inside its owner, which `visit` finds with CONTAINER_OF. */
struct source {
	/* -EINVAL, with a message that does not name the object, records it as an error and goes on. */
	int (*visit)(struct source *source, const struct object *object);
	/* For objects that name none. */
	const char *namespace;
	/* Gets the counts, the files passed over and what was not examined. */
	struct audit *audit;
	/* Holds the file names that origins point to. */
	struct arena names;
};

struct source_kind {
	const char *group, *kind;
	struct kube_query query;
	/* A custom resource. `query.path` is then its plural alone, the cluster picks the version, and a
	 * cluster without it has none. */
	bool is_custom;
};

/* Roles and their bindings; and all else that the audit reads. Each ends with one that has no kind. */
extern const struct source_kind source_rbac_kinds[], source_audit_kinds[];

/* Reads files, folders and "-". */
int source_read_files(struct source *source, const struct strings *paths);
/* Returns 1, or 0 when the kind could not be listed and is recorded as an error. Fails when the cluster
 * cannot be reached at all. */
int source_list(struct source *source, struct kube_client *client, const struct source_kind *kind);
void source_done(struct source *source);

/* For the two above: completes `object` from its JSON, counts it and visits it. */
int source_deliver(struct source *source, struct object object);
