#include "kube/source.h"

#include <string.h>

#include "base/text.h"
#include "kube/blocking.h"
#include "kube/list.h"

struct listing {
	struct kube_visitor visitor;
	struct source *source;
	const struct source_kind *kind;
};

int source_deliver(struct source *source, struct object object)
{
	const json_t *metadata = JSON_AT(object.json, "metadata");
	const char *namespace = JSON_TEXT_OR_EMPTY(metadata, "namespace");

	object.name = JSON_TEXT(metadata, "name") ?: JSON_TEXT_OR_EMPTY(metadata, "generateName");
	object.namespace = *namespace ? namespace : source->namespace;
	source->audit->objects++;

	const int result = source->visit(source, &object);

	if (result != -EINVAL)
		return result;
	return unexamined_add(
		&source->audit->unexamined,
		(struct unexamined_subject){object.kind, namespace, object.name, object.origin, true}, "%s",
		error_message());
}

static int visit_listed(struct kube_visitor *visitor, json_t *json)
{
	const struct listing *listing = CONTAINER_OF(visitor, struct listing, visitor);

	return source_deliver(
		listing->source,
		(struct object){.group = listing->kind->group, .kind = listing->kind->kind, .json = json});
}

/* A kind may be served at only some of its group's versions. The preferred one comes first. */
static int list_custom(struct kube_client *client, struct listing *listing)
{
	CLEANUP(free) char *group_path = text_format("/apis/%s", listing->kind->group);
	CLEANUP(json_decref) json_t *group = NULL;
	int result = group_path ? kube_get(client, group_path, &group) : error_no_memory();
	const json_t *versions = JSON_AT(group, "versions"), *version;
	size_t index;

	json_array_foreach (versions, index, version) {
		struct kube_query query = listing->kind->query;
		CLEANUP(free)
		char *path = text_format("%s/%s/%s", group_path, JSON_TEXT_OR_EMPTY(version, "version"),
					 query.path);

		query.path = path;
		result = path ? kube_list(client, &query, &listing->visitor) : error_no_memory();
		if (result != -ENOENT)
			break;
	}
	return result == -ENOENT ? 0 : result;
}

int source_list(struct source *source, struct kube_client *client, const struct source_kind *kind)
{
	struct listing listing = {{visit_listed}, source, kind};
	const int result = kind->is_custom ? list_custom(client, &listing)
					   : kube_list(client, &kind->query, &listing.visitor);

	if (result >= 0)
		return 1;
	if (result == -ENOMEM || result == -EINTR || result == -EPERM || result == -ECONNABORTED)
		return result;
	return unexamined_add(&source->audit->unexamined,
			      (struct unexamined_subject){.kind = kind->kind, .is_error = true},
			      "cannot be listed: %s", error_message());
}

void source_done(struct source *source)
{
	arena_done(&source->names);
}
