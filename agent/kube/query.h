/* Which objects to list or watch. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define KUBE_ABRIDGED "podfence/abridged"

struct kube_query {
	/* Of the collection, with no query: "/api/v1/pods". */
	const char *path;
	/* Optional, and not escaped. */
	const char *field_selector, *label_selector;
	/* Ask for PartialObjectMetadata. */
	bool metadata_only;
	/* For a watch that every node runs. Its lists come from the server's cache, in one page, and may be a
	 * little old: otherwise etcd is read whole for each node, whatever the selector. */
	bool cached;
	/* A restart of the server makes all watchers list again at once. This one then waits up to so long
	 * for each object that it holds, which bounds the rate at which each asks for objects. */
	int relist_ms_per_object;
	/* Names of arrays that the caller has no use for, ended by NULL. At any depth, they arrive empty and
	 * cost no parsing. NULL means managedFields alone. */
	const char *const *unused_arrays;
	/* For a watch in a daemon, since a tenant's object can take 50 MiB as a tree. If not 0, a list or
	 * mapping in metadata, spec or status arrives empty where it would take the tree past so many bytes,
	 * and the object then has the key KUBE_ABRIDGED. */
	size_t memory_budget;
};

/* These make a new path for a request, or NULL when memory runs out. `token` is NULL for the first page. */
char *kube_query_page_path(const struct kube_query *query, const char *token);
char *kube_query_watch_path(const struct kube_query *query, const char *version, int timeout_seconds);
const char *kube_query_accept(const struct kube_query *query, bool watch);
