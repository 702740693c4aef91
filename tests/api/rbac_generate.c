#include "api/rbac_generate.h"

#include "base/text.h"
#include "rules/phrase.h"

#define PICK(words) (words)[below(ARRAY_SIZE(words))]
#define SOME(words, most) some(words, ARRAY_SIZE(words), most)
#define API_VERSION RBAC_API_GROUP "/v1"

enum {
	PLAIN_ROLES = 40,
	GATHERING_ROLES = 12,
	ROLES_PER_NAMESPACE = 8,
	BINDINGS_PER_NAMESPACE = 22,
	CLUSTER_BINDINGS = 24
};

static const char *const namespaces[] = {"gen-a", "gen-b", "gen-c", "gen-d"};
static const char *const asked_namespaces[] = {"gen-a", "gen-b", "gen-c", "gen-d", "kube-system", ""};
static const char *const verbs[] = {"get", "list", "create", "patch", "bind", "impersonate", "GET", "*"};
static const char *const groups[] = {"", "", "", "apps", "apps", "example.com", "*"};
static const char *const resources[] = {"pods", "pods", "secrets", "deployments", "namespaces", "*"};
static const char *const subresources[] = {"", "", "", "", "exec", "scale", "*"};
static const char *const patterns[] = {
	"pods",    "secrets", "deployments", "namespaces", "Pods", "pods/exec", "deployments/scale",
	"*/scale", "pods/*",  "*/*",         "*",          "*"};
static const char *const names[] = {"web", "db", "*", ""};
static const char *const urls[] = {"/logs",    "/logs/",   "/logs/a", "/logsa",
				   "/metrics", "/healthz", "/api/x",  "/*/a"};
static const char *const url_patterns[] = {"/logs", "/logs/*", "/logs*", "/logs**", "/metrics", "/*/a", "*"};
static const char *const users[] = {"alice",
				    "Alice",
				    "bob",
				    "carol",
				    "dave",
				    "ci",
				    "staff",
				    "*",
				    "system:anonymous",
				    "system:serviceaccount:gen-a:ci",
				    "system:serviceaccount:gen-b:ci",
				    "system:serviceaccount:gen-c:web",
				    "system:serviceaccount:gen-d:default",
				    "system:serviceaccount:kube-system:job-controller",
				    "system:kube-scheduler"};
static const char *const user_groups[] = {
	"staff", "oncall", "dev", "alice", "*", "system:serviceaccounts:gen-a", "system:unauthenticated"};
static const char *const accounts[] = {"ci", "web", "default"};
static const char *const stock_roles[] = {"admin", "edit", "view", "nowhere"};
static const char *const labels[] = {"red", "green", "blue", "gold", "grey", "pink"};
static const char *const values[] = {"yes", "no"};

static unsigned short state[3];

void generate_seed(unsigned short seed)
{
	state[1] = seed;
}

static size_t below(size_t limit)
{
	return (size_t)nrand48(state) % limit;
}

static json_t *some(const char *const *words, size_t count, size_t most)
{
	json_t *list = json_array();

	for (size_t left = 1 + below(most); left; left--)
		json_array_append_new(list, json_string(words[below(count)]));
	return list;
}

static json_t *make_rules(bool cluster_wide)
{
	json_t *rules = json_array();

	for (size_t left = 1 + below(3); left; left--) {
		json_t *rule = json_pack("{so}", "verbs", SOME(verbs, 3));

		if (cluster_wide && below(5) == 0) {
			json_object_set_new(rule, "nonResourceURLs", SOME(url_patterns, 2));
		} else {
			json_object_set_new(rule, "apiGroups", SOME(groups, 2));
			json_object_set_new(rule, "resources", SOME(patterns, 3));
			if (below(4) == 0)
				json_object_set_new(rule, "resourceNames", SOME(names, 2));
		}
		json_array_append_new(rules, rule);
	}
	return rules;
}

static json_t *add_object(json_t *objects, const char *kind, const char *namespace, const char *name)
{
	json_t *object = json_pack("{ss ss s{ss ss*}}", "apiVersion",
				   text_equal(kind, "Namespace") ? "v1" : API_VERSION, "kind", kind,
				   "metadata", "name", name, "namespace", namespace);

	json_array_append_new(objects, object);
	return object;
}

static void add_labels(json_t *role)
{
	json_t *made = json_object();

	for (size_t left = below(3); left; left--) {
		const char *label = PICK(labels);

		json_object_set_new(made, label, json_string(PICK(values)));
	}
	if (below(12) == 0)
		json_object_set_new(made, PHRASE(RBAC_API_GROUP "/aggregate-to-%s", stock_roles[below(3)]),
				    json_string("true"));
	json_object_set_new(JSON_AT(role, "metadata"), "labels", made);
}

static json_t *make_selector(void)
{
	static const char *const operators[] = {"In", "NotIn", "Exists", "DoesNotExist"};
	const size_t choice = below(2 * ARRAY_SIZE(operators));
	const char *label = PICK(labels), *other = PICK(labels);
	json_t *selector = json_pack("{s{ss}}", "matchLabels", label, PICK(values));

	if (choice < ARRAY_SIZE(operators))
		json_object_set_new(selector, "matchExpressions",
				    json_pack("[{ss ss so*}]", "key", other, "operator", operators[choice],
					      "values", choice < 2 ? SOME(values, 2) : NULL));
	return selector;
}

/* A role with rules of its own has no labels: in a cycle, what it once held would linger in the others. */
static void add_gathering_role(json_t *objects, size_t number)
{
	json_t *role = add_object(objects, "ClusterRole", NULL, PHRASE("gen-%zu", number));
	json_t *selector =
		number == PLAIN_ROLES ? json_pack("{s{ss}}", "matchLabels", "no", "one") : make_selector();

	json_object_set_new(role, "aggregationRule", json_pack("{s[o]}", "clusterRoleSelectors", selector));
	if (below(3) == 0 && number != PLAIN_ROLES)
		json_array_append_new(JSON_AT(role, "aggregationRule", "clusterRoleSelectors"),
				      make_selector());
	if (number % 4 == 0)
		json_object_set_new(role, "rules", make_rules(true));
	else
		add_labels(role);
}

static json_t *make_subject(bool cluster_wide)
{
	const size_t kind = below(40);
	const char *account = PICK(accounts);

	if (kind == 0)
		return json_pack("{ss ss}", "kind", "Group", "name",
				 cluster_wide ? RBAC_ACCOUNTS_GROUP : "system:authenticated");
	if (kind < 10)
		return json_pack("{ss ss}", "kind", "Group", "name", PICK(user_groups));
	if (kind < 30)
		return json_pack("{ss ss}", "kind", "User", "name", PICK(users));
	return json_pack("{ss ss ss*}", "kind", "ServiceAccount", "name", account, "namespace",
			 cluster_wide || below(2) ? PICK(namespaces) : NULL);
}

/* Roles and ClusterRoles share names, and some numbers are past the last role. */
static void add_binding(json_t *objects, const char *namespace, size_t number)
{
	json_t *binding = add_object(objects, namespace ? "RoleBinding" : "ClusterRoleBinding", namespace,
				     PHRASE("gen-%zu", number));
	json_t *subjects = json_array();
	const bool to_role = namespace && below(2);
	const char *role =
		PHRASE("gen-%zu", below(2 + (to_role ? ROLES_PER_NAMESPACE : PLAIN_ROLES + GATHERING_ROLES)));

	if (below(8) == 0)
		role = PICK(stock_roles);
	json_object_set_new(binding, "roleRef",
			    json_pack("{ss ss}", "kind", to_role ? "Role" : "ClusterRole", "name", role));
	for (size_t left = below(4); left; left--)
		json_array_append_new(subjects, make_subject(!namespace));
	json_object_set_new(binding, "subjects", subjects);
}

json_t *generate_objects(void)
{
	json_t *objects = json_array();

	for (size_t i = 0; i < PLAIN_ROLES; i++) {
		json_t *role = add_object(objects, "ClusterRole", NULL, PHRASE("gen-%zu", i));

		json_object_set_new(role, "rules", make_rules(true));
		add_labels(role);
	}
	for (size_t i = 0; i < GATHERING_ROLES; i++)
		add_gathering_role(objects, PLAIN_ROLES + i);
	for (size_t i = 0; i < CLUSTER_BINDINGS; i++)
		add_binding(objects, NULL, i);
	EACH (namespace, namespaces) {
		add_object(objects, "Namespace", NULL, *namespace);
		for (size_t i = 0; i < ROLES_PER_NAMESPACE; i++)
			json_object_set_new(add_object(objects, "Role", *namespace, PHRASE("gen-%zu", i)),
					    "rules", make_rules(false));
		for (size_t i = 0; i < BINDINGS_PER_NAMESPACE; i++)
			add_binding(objects, *namespace, i);
	}
	return objects;
}

void generate_question(struct rbac_identity *identity, struct rbac_request *request)
{
	identity->user = PICK(users);
	for (size_t left = below(3); left; left--)
		strings_add(&identity->groups, below(200) ? PICK(user_groups) : "system:masters");
	rbac_identity_complete(identity);
	*request = (struct rbac_request){.verb = PICK(verbs)};
	if (below(8) == 0) {
		request->url = PICK(urls);
		return;
	}
	request->namespace = PICK(asked_namespaces);
	request->group = PICK(groups);
	request->resource = PICK(resources);
	request->subresource = PICK(subresources);
	request->name = PICK(names);
}
