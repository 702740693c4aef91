/* Which objects to list or watch. */
#pragma once

#include <stdbool.h>

struct kube_query {
	/* Of the collection, with no query: "/api/v1/pods". */
	const char *path;
	/* Optional, and not escaped. */
	const char *field_selector, *label_selector;
	/* Ask for PartialObjectMetadata. */
	bool metadata_only;
	/* Names of arrays that the caller has no use for, ended by NULL. At any depth, they arrive empty and
	 * cost no parsing. NULL means managedFields alone. */
	const char *const *unused_arrays;
};

/* These make a new path for a request, or NULL when memory runs out. `token` is NULL for the first page. */
char *kube_query_page_path(const struct kube_query *query, const char *token);
char *kube_query_watch_path(const struct kube_query *query, const char *version, int timeout_seconds);
const char *kube_query_accept(const struct kube_query *query, bool watch);
