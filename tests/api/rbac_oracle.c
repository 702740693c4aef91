/* rbac_oracle SEED QUESTIONS: creates generated roles and bindings in the lab's cluster, and puts each
 * question to the API server and to two models, one read from the cluster and one from the objects as
 * written. */
#include <ctype.h>
#include <string.h>

#include "api/rbac_generate.h"
#include "base/clock.h"
#include "base/text.h"
#include "cmd/input.h"
#include "kube/blocking.h"
#include "rules/rbac_text.h"

enum { SETTLE_MS = 120000, POLL_US = 100000, FAULTS_SHOWN = 10 };

struct oracle {
	struct kube_client *client;
	struct rbac *written, *live;
	struct source source;
	size_t allowed, faults;
};

static void oracle_done(struct oracle *oracle)
{
	kube_client_free(oracle->client);
	rbac_free(oracle->written);
	rbac_free(oracle->live);
	source_done(&oracle->source);
}

/* Also adds it to `model`, unless that is NULL. */
static int create(const struct oracle *oracle, const json_t *json, struct rbac *model)
{
	const struct object object = {
		.group = text_equal(JSON_TEXT(json, "apiVersion"), "v1") ? "" : RBAC_API_GROUP,
		.kind = JSON_TEXT_OR_EMPTY(json, "kind"),
		.namespace = JSON_TEXT_OR_EMPTY(json, "metadata", "namespace"),
		.name = JSON_TEXT_OR_EMPTY(json, "metadata", "name"),
		.json = json,
	};
	struct phrase path = {.text = ""};

	phrase_append(&path, "%s/%s%s%s%ss", *object.group ? "/apis/" RBAC_API_GROUP "/v1" : "/api/v1",
		      *object.namespace ? "namespaces/" : "", object.namespace, *object.namespace ? "/" : "",
		      object.kind);
	for (char *letter = path.text; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (model)
		TRY(rbac_add(model, &object));
	return kube_send_json(oracle->client, &(struct kube_request){"POST", path.text, .json = json}, NULL);
}

static int visit(struct source *source, const struct object *object)
{
	return rbac_add(CONTAINER_OF(source, struct oracle, source)->live, object);
}

/* Returns whether the controller manager has given each role as many rules as the written model has. */
static int read_live(struct oracle *oracle)
{
	CLEANUP_DONE(audit_done) struct audit audit = {0};

	rbac_free(TAKE(oracle->live));
	TRY(rbac_new(RBAC_FROM_CLUSTER, &oracle->live));
	oracle->source.audit = &audit;
	const int result = input_read_cluster(oracle->client, source_rbac_kinds, &oracle->source);

	oracle->source.audit = NULL;
	TRY(result);
	TRY(rbac_finish(oracle->live));
	LIST_EACH (binding, rbac_bindings(oracle->written)) {
		const struct rbac_role *role = (*binding)->role;
		const struct rbac_role *live =
			role ? rbac_find_role(oracle->live, role->namespace, role->name) : NULL;

		if (role && (!live || live->rules.count != role->rules.count))
			return error_set(0, "%s never had the model's %zu rules",
					 rbac_role_text(role, RBAC_TEXT), role->rules.count);
	}
	return 1;
}

static int review(const struct oracle *oracle, const struct rbac_identity *identity,
		  const struct rbac_request *request, json_t **answer)
{
	json_t *groups = json_array();

	LIST_EACH (group, &identity->groups)
		json_array_append_new(groups, json_string(*group));

	CLEANUP(json_decref)
	json_t *body = json_pack(
		"{s{ss so s{ss ss* ss* ss* ss* ss* ss*}}}", "spec", "user", identity->user, "groups", groups,
		request->url ? "nonResourceAttributes" : "resourceAttributes", "verb", request->verb, "path",
		request->url, "namespace", request->namespace, "group", request->group, "resource",
		request->resource, "subresource", request->subresource, "name", request->name);

	return kube_send_json(oracle->client,
			      &(struct kube_request){"POST",
						     "/apis/authorization.k8s.io/v1/subjectaccessreviews",
						     .json = body},
			      answer);
}

/* The authorizer reads from caches, one for each kind, which take changes in order. These go in last. */
static int create_markers(const struct oracle *oracle)
{
	static const char *const kinds[] = {"Role", "ClusterRole"};

	EACH (kind, kinds) {
		const char *namespace = kind == kinds ? "default" : NULL;
		CLEANUP(json_decref)
		json_t *role = json_pack("{ss s{ss ss*} s[{s[s] s[s] s[s]}]}", "kind", *kind, "metadata",
					 "name", "marker", "namespace", namespace, "rules", "verbs", *kind,
					 "apiGroups", "", "resources", "markers");
		CLEANUP(json_decref)
		json_t *binding = json_pack("{ss+ sO s{ss ss} s[{ss ss}]}", "kind", *kind, "Binding",
					    "metadata", JSON_AT(role, "metadata"), "roleRef", "kind", *kind,
					    "name", "marker", "subjects", "kind", "User", "name", "marker");

		TRY(create(oracle, role, NULL));
		TRY(create(oracle, binding, NULL));
	}
	return 0;
}

static int markers_in_effect(struct oracle *oracle)
{
	static const char *const verbs[] = {"Role", "ClusterRole"};

	EACH (verb, verbs) {
		CLEANUP(json_decref) json_t *answer = NULL;

		TRY(review(oracle, &(struct rbac_identity){.user = "marker"},
			   &(struct rbac_request){*verb, "default", .resource = "markers"}, &answer));
		if (!json_is_true(JSON_AT(answer, "status", "allowed")))
			return error_set(0, "the authorizer never saw the last %s", *verb);
	}
	return 1;
}

static int wait_until(struct oracle *oracle, int (*condition)(struct oracle *oracle))
{
	const int64_t deadline = clock_monotonic_ms() + SETTLE_MS;

	while (TRY(condition(oracle)) == 0) {
		if (clock_monotonic_ms() > deadline)
			return -ETIMEDOUT;
		usleep(POLL_US);
	}
	return 0;
}

static bool is_of(const struct rbac *rbac, const struct rbac_subject *subject,
		  const struct rbac_identity *identity)
{
	return subject->kind == RBAC_GROUP ? strings_contain(&identity->groups, subject->name)
					   : subject == rbac_find_user(rbac, identity->user);
}

/* Returns whether can-i and who-can give the server's answer, and can-i the binding that the server names. */
static int agrees(const struct rbac *rbac, const struct rbac_identity *identity,
		  const struct rbac_request *request, const json_t *status)
{
	CLEANUP_DONE(rbac_grants_done) struct rbac_grants own = {0};
	CLEANUP_DONE(rbac_grants_done) struct rbac_grants all = {0};
	const bool allowed = json_is_true(JSON_AT(status, "allowed"));
	bool can = false, listed = false, named = false;

	if (rbac_identity_is_master(identity))
		return allowed;
	TRY(rbac_can(rbac, identity, request, &own));
	TRY(rbac_who_can(rbac, request, &all));
	LIST_EACH (grant, &own) {
		const struct rbac_binding *binding = grant->binding;
		const char *words = PHRASE("by %s \"%s%s%s\"", rbac_binding_kind(binding), binding->name,
					   *binding->namespace ? "/" : "", binding->namespace);

		can = can || grant->rule;
		named = named || (grant->rule && strstr(JSON_TEXT_OR_EMPTY(status, "reason"), words));
	}
	LIST_EACH (grant, &all)
		listed = listed || (grant->rule && is_of(rbac, grant->subject, identity));
	return can == allowed && listed == allowed && named == allowed;
}

static int ask(struct oracle *oracle)
{
	CLEANUP_DONE(rbac_identity_done) struct rbac_identity identity = {0};
	CLEANUP(json_decref) json_t *answer = NULL;
	struct rbac_request request;

	generate_question(&identity, &request);
	TRY(review(oracle, &identity, &request, &answer));

	const json_t *status = JSON_AT(answer, "status");
	const bool written = TRY(agrees(oracle->written, &identity, &request, status));
	const bool live = TRY(agrees(oracle->live, &identity, &request, status));

	oracle->allowed += json_is_true(JSON_AT(status, "allowed"));
	if ((written && live) || oracle->faults++ >= FAULTS_SHOWN)
		return 0;
	json_object_del(answer, "metadata");
	fprintf(stderr, "the %s model disagrees with:\n", written ? "live" : "written");
	return json_print(stderr, answer);
}

static int run(size_t questions)
{
	CLEANUP_DONE(oracle_done) struct oracle oracle = {.source.visit = visit};
	CLEANUP(json_decref) json_t *objects = generate_objects();
	struct kube_config *config;
	const json_t *object;
	size_t index;

	TRY(kube_config_load(&(struct kube_config_options){.ignore_home = true}, &config));
	TRY(kube_client_new(NULL, config, &oracle.client));
	TRY(rbac_new(RBAC_FROM_FILES, &oracle.written));
	json_array_foreach (objects, index, object)
		TRY(create(&oracle, object, oracle.written));
	TRY(rbac_finish(oracle.written));
	TRY(wait_until(&oracle, read_live));
	TRY(create_markers(&oracle));
	TRY(wait_until(&oracle, markers_in_effect));
	for (size_t i = 0; i < questions; i++)
		TRY(ask(&oracle));
	printf("questions=%zu allowed=%zu disagreements=%zu\n", questions, oracle.allowed, oracle.faults);
	return oracle.faults > 0;
}

int main(int argc, char **argv)
{
	int result = error_set(-EINVAL, "usage: rbac_oracle SEED QUESTIONS");

	if (argc == 3) {
		generate_seed((unsigned short)strtoul(argv[1], NULL, 10));
		result = run(strtoul(argv[2], NULL, 10));
	}
	if (result < 0)
		fprintf(stderr, "rbac_oracle: %s\n", error_message());
	return result != 0;
}
