#include "cmd/question.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "cmd/cluster_options.h"
#include "cmd/input.h"
#include "rules/phrase.h"

const struct command_option question_options[] = {
	{.name = "all-namespaces", .letter = 'A', .help = "Ask about all namespaces"},
	{.name = "subresource",
	 .argument = "NAME",
	 .help = "Ask about a subresource, such as log, exec or scale"},
	OUTPUT_OPTION("table|json", "The form of the answer"),
	{0},
};

static void warn(const char *text)
{
	text_write_line(stderr, "podfence: warning: ", text);
}

static int visit(struct source *source, const struct object *object)
{
	struct question *question = CONTAINER_OF(source, struct question, source);

	if (text_equal(object->kind, "CustomResourceDefinition"))
		return discovery_add_definition(&question->discovery, object->json);

	const int result = rbac_add(question->rbac, object);

	return result == -EINVAL && object->is_patch ? 0 : result;
}

/* Manifests often grant a custom resource without defining it. */
static const char *group_in_rules(const struct rbac *rbac, const char *resource)
{
	LIST_EACH (binding, rbac_bindings(rbac)) {
		if (!(*binding)->role)
			continue;
		LIST_EACH (rule, &(*binding)->role->rules)
			for (const char *const *name = (*rule)->resources; *name; name++)
				if (text_equal(*name, resource) && !(*rule)->groups[1] &&
				    !text_equal(*(*rule)->groups, "*"))
					return *(*rule)->groups;
	}
	return NULL;
}

static void take_as_typed(struct question *question, char *type)
{
	struct rbac_request *request = &question->request;

	request->resource = strsep(&type, ".");
	request->group = type ?: group_in_rules(question->rbac, request->resource) ?: "";
	if (!type && !text_equal(request->resource, "*"))
		warn(PHRASE("no resource type \"%s\" is defined; taking it to be in the API group \"%s\"",
			    request->resource, request->group));
}

/* The API server puts a request for Namespace X in X, and one for any other object of the cluster in none. */
static void place_request(struct question *question, const struct api_resource *resource)
{
	struct rbac_request *request = &question->request;
	const bool on_collection = IS_ONE_OF(request->verb, "create", "list", "watch");

	if (resource->namespaced || text_equal(request->verb, "bind"))
		return;
	if (text_equal(resource->plural, "namespaces") && !on_collection) {
		if (*request->name) {
			request->namespace = request->name;
			question->every_namespace = false;
		}
		return;
	}
	question->every_namespace = false;
	if (invocation_has(question->invocation, "namespace") && *request->namespace)
		warn(PHRASE("%s are in no namespace: without -n, the answer is that for a real request",
			    resource->plural));
	else
		request->namespace = "";
}

static int read_resource(struct question *question, const char *operand)
{
	struct rbac_request *request = &question->request;
	char *name = arena_copy(&question->arena, operand), *type = strsep(&name, "/");

	if (!type)
		return error_no_memory();
	for (char *letter = type; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	request->name = name ?: "";

	const struct api_resource *resource = discovery_find(&question->discovery, type);

	if (!resource && question->client && *type != '*') {
		TRY(discovery_ask(&question->discovery, question->client));
		resource = discovery_find(&question->discovery, type);
	}
	if (!resource) {
		take_as_typed(question, type);
		return 0;
	}
	request->group = resource->group;
	request->resource = resource->plural;
	place_request(question, resource);
	return 0;
}

static void warn_of_slips(const struct rbac_request *request)
{
	if (!IS_ONE_OF(request->verb, "*", "get", "list", "watch", "create", "update", "patch", "delete",
		       "deletecollection", "use", "bind", "escalate", "impersonate", "approve", "sign",
		       "attest", "proxy"))
		warn(PHRASE("\"%s\" is not a known verb", request->verb));
	if (!request->subresource && IS_ONE_OF(request->name, "exec", "attach", "log", "portforward",
					       "ephemeralcontainers", "proxy", "token", "scale", "status"))
		warn(PHRASE("asking about the object named \"%s\"; for the subresource, use --subresource %s",
			    request->name, request->name));
}

static int read_request(struct question *question, const char *namespace)
{
	const struct invocation *invocation = question->invocation;
	struct rbac_request *request = &question->request;

	question->every_namespace = invocation_has(invocation, "all-namespaces");
	request->namespace = question->every_namespace ? "" : namespace;
	if (invocation->operand_count == 0)
		return 0;
	if (!*invocation->operands[0] || !*invocation->operands[1])
		return error_set(-EINVAL, "the verb and the resource must not be empty");
	request->verb = invocation->operands[0];
	request->subresource = invocation_value(invocation, "subresource");
	if (*invocation->operands[1] != '/') {
		TRY(read_resource(question, invocation->operands[1]));
		warn_of_slips(request);
		return 0;
	}
	if (request->subresource)
		return error_set(-EINVAL, "--subresource does not go with a non-resource URL");
	*request = (struct rbac_request){request->verb, "", .url = invocation->operands[1]};
	question->every_namespace = false;
	return 0;
}

/* Lists no more than the question needs, which is quicker and takes fewer rights. */
static int read_cluster(struct question *question, bool anywhere)
{
	const char *namespace = question->request.namespace;
	CLEANUP(free) char *escaped = kube_escape(namespace);

	if (!escaped)
		return error_no_memory();
	for (const struct source_kind *kind = source_rbac_kinds; kind->kind; kind++) {
		struct source_kind one[2] = {*kind};
		const char *in_namespace = PHRASE("/apis/" RBAC_API_GROUP "/v1/namespaces/%s%s", escaped,
						  strrchr(kind->query.path, '/'));

		if (!text_after(kind->kind, "Cluster") && !(anywhere && question->every_namespace)) {
			if (!*namespace)
				continue;
			one->query.path = in_namespace;
		}
		TRY(input_read_cluster(question->client, one, &question->source));
	}
	return rbac_finish(question->rbac);
}

int question_read(struct question *question, bool anywhere)
{
	const bool from_files = input_is_files(question->invocation);

	question->source = (struct source){.visit = visit, .audit = &question->audit};
	TRY(rbac_new(from_files ? RBAC_FROM_FILES : RBAC_FROM_CLUSTER, &question->rbac));
	if (from_files) {
		TRY(input_read_files(question->invocation, &question->source));
		TRY(rbac_finish(question->rbac));
		TRY(read_request(question, question->source.namespace));
	} else {
		TRY(cluster_options_open(question->invocation, NULL, &question->client));
		TRY(read_request(question, kube_client_config(question->client)->namespace));
		TRY(read_cluster(question, anywhere));
	}
	input_print_errors(&question->audit);
	return 0;
}

void question_done(struct question *question)
{
	LIST_DONE(&question->grants);
	rbac_free(TAKE(question->rbac));
	kube_client_free(TAKE(question->client));
	source_done(&question->source);
	audit_done(&question->audit);
	discovery_done(&question->discovery);
	arena_done(&question->arena);
}

size_t question_count_granted(const struct question *question)
{
	size_t count = 0;

	LIST_EACH (grant, &question->grants)
		count += grant->rule != NULL;
	return count;
}

bool question_is_open(const struct question *question)
{
	return question->audit.unexamined.count || question_count_granted(question) < question->grants.count;
}
