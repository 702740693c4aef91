#include "kube/query.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "kube/request.h"

static int write_parameter(FILE *out, const char *name, const char *value)
{
	if (!value || !*value)
		return 0;

	CLEANUP(free) char *escaped = kube_escape(value);

	return escaped ? fprintf(out, "&%s=%s", name, escaped) : error_no_memory();
}

static char *make_path(const struct kube_query *query, const char *fixed, const char *name, const char *value)
{
	CLEANUP_DONE(text_stream_done) struct text_stream path = {0};

	if (text_stream_open(&path) < 0)
		return NULL;
	fprintf(path.out, "%s?%s", query->path, fixed);
	if (write_parameter(path.out, name, value) < 0 ||
	    write_parameter(path.out, "fieldSelector", query->field_selector) < 0 ||
	    write_parameter(path.out, "labelSelector", query->label_selector) < 0 ||
	    text_stream_finish(&path) < 0)
		return NULL;
	return TAKE(path.text);
}

char *kube_query_page_path(const struct kube_query *query, const char *token)
{
	return make_path(query, query->cached && !token ? "resourceVersion=0" : "limit=500", "continue",
			 token);
}

char *kube_query_watch_path(const struct kube_query *query, const char *version, int timeout_seconds)
{
	char fixed[64];

	snprintf(fixed, sizeof(fixed), "watch=1&allowWatchBookmarks=true&timeoutSeconds=%d", timeout_seconds);
	return make_path(query, fixed, "resourceVersion", version);
}

const char *kube_query_accept(const struct kube_query *query, bool watch)
{
	if (!query->metadata_only)
		return NULL;
	return watch ? "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
		     : "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
}
