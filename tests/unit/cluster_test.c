#include "node/cluster.h"

#include "checks.h"
#include "fake_api.h"
#include "node/cluster_objects.h"

#define LIST(items) "{'metadata':{'resourceVersion':'1'},'items':[" items "]}"
#define EVENT(type, object) "{'type':'" type "','object':" object "}"
#define NAMED(name, labels) "{'metadata':{'resourceVersion':'2','name':'" name "','labels':{" labels "}}}"
#define POD(namespace, phase)                                                                                                                                                                \
	"{'metadata':{'resourceVersion':'2','uid':'u','name':'p','namespace':'" namespace "'},"                                                                                              \
											  "'spec':{'hostNetwork':true,'serviceAccountName':'s','containers':[{}]},'status':{'phase':'" phase \
											  "'}}"

struct hearer {
	struct cluster_listener listener;
	int pods, proxy_reports;
	bool proxied;
};

static void on_pod(struct cluster_listener *listener, const struct pod_facts *pod)
{
	assert_string_equal(pod->service_account, "s");
	CONTAINER_OF(listener, struct hearer, listener)->pods++;
}

static void on_proxy(struct cluster_listener *listener, bool proxied)
{
	CONTAINER_OF(listener, struct hearer, listener)->proxy_reports++;
	CONTAINER_OF(listener, struct hearer, listener)->proxied = proxied;
}

/* Whether the findings are those of these checks, worst first. */
static bool finds(const struct cluster *cluster, const char *checks)
{
	CLEANUP(policy_free) struct policy *policy = NULL;
	CLEANUP_DONE(findings_done) struct findings findings = {0};
	size_t omitted;

	assert_ok(policy_read(NULL, &policy));
	assert_ok(cluster_findings(cluster, policy, &findings, &omitted));
	LIST_EACH (finding, &findings)
		checks = checks ? text_after(checks + (*checks == ' '), finding->check) : NULL;
	return text_equal(checks, "");
}

static bool is_synced(const struct cluster *cluster)
{
	const struct cluster_sync sync = cluster_sync_state(cluster);

	return sync.resources[0].synced && sync.resources[1].synced && sync.resources[2].synced;
}

static void follows_the_cluster(void **state)
{
	struct fake_api *api = *state;
	struct hearer hearer = {.listener = {on_pod, on_proxy}};
	CLEANUP(cluster_free) struct cluster *cluster = NULL;

	FAKE_REPLY(api, "/api/v1/pods?resourceVersion=0&fieldSelector=spec.nodeName%3Dn1",
		   .body = LIST(POD("team", "Running")));
	FAKE_REPLY(api, "/api/v1/namespaces?resourceVersion=0",
		   .body = LIST(NAMED("kube-system", "") "," NAMED("team", "")));
	FAKE_REPLY(api, "/api/v1/nodes?resourceVersion=0&fieldSelector=metadata.name%3Dn1",
		   .body = LIST(NAMED("n1", "")));
	FAKE_REPLY(api, "/api", .ending = FAKE_HOLD, .repeats = true);
	assert_ok(cluster_new(api->loop, api->kubeconfig, "n1", &hearer.listener, &cluster));
	FAKE_RUN_UNTIL(api, is_synced(cluster));
	assert_true(finds(cluster, "host-network psa-unenforced"));
	assert_false(hearer.proxied);

	fake_api_push(api, "/api/v1/namespaces",
		      EVENT("MODIFIED", NAMED("team", "'" ENFORCE_LABEL "':'baseline'")), FAKE_HOLD);
	FAKE_RUN_UNTIL(api, finds(cluster, "host-network psa-violation psa-unpinned"));
	fake_api_push(api, "/api/v1/pods", EVENT("MODIFIED", POD("team", "Succeeded")), FAKE_HOLD);
	FAKE_RUN_UNTIL(api, finds(cluster, "psa-unpinned"));
	fake_api_push(api, "/api/v1/namespaces", EVENT("DELETED", NAMED("team", "")), FAKE_HOLD);
	FAKE_RUN_UNTIL(api, finds(cluster, ""));

	fake_api_push(api, "/api/v1/nodes",
		      EVENT("MODIFIED", NAMED("n1", "")) EVENT(
			      "MODIFIED", NAMED("n1", "'iam.gke.io/gke-metadata-server-enabled':'true'")),
		      FAKE_HOLD);
	FAKE_RUN_UNTIL(api, hearer.proxied);
	cluster_replay(cluster);
	assert_int_equal(hearer.pods, 3);
	assert_int_equal(hearer.proxy_reports, 3);
}

static void reports_a_pod_too_large_to_examine(void **state)
{
	struct fake_api *api = *state;
	struct hearer hearer = {.listener = {on_pod, on_proxy}};
	CLEANUP(cluster_free) struct cluster *cluster = NULL;
	CLEANUP(free)
	char *list = text_format(
		LIST("{'metadata':{'name':'p','namespace':'team'},'spec':{'containers':[{'args':['%*s']}],'serviceAccountName':'s'}}"),
		1 << 20, "");

	FAKE_REPLY(api, "/api/v1/pods?resourceVersion", .body = list);
	assert_ok(cluster_new(api->loop, api->kubeconfig, "n1", &hearer.listener, &cluster));
	FAKE_RUN_UNTIL(api, hearer.pods);
	assert_true(finds(cluster, "guard-bypass"));
}

static void reports_a_bounded_share_of_the_namespaces(void **state)
{
	CLEANUP_DONE(cluster_objects_done) struct cluster_objects objects = {0};
	CLEANUP_DONE(findings_done) struct findings findings = {0};
	CLEANUP(policy_free) struct policy *policy = NULL;
	CLEANUP(free) char *text = with_double_quotes(POD("ns-4000", "Running"));
	CLEANUP(json_decref) json_t *json = json_loads(text, 0, NULL);
	const struct pod *pod;
	size_t omitted;

	(void)state;
	for (int i = 0; i < 5000; i++) {
		CLEANUP(json_decref)
		json_t *namespace =
			json_pack("{s:{s:o}}", "metadata", "name", json_sprintf("ns-%04d", i * 7 % 5000));

		assert_ok(cluster_objects_put_namespace(&objects, namespace));
	}
	cluster_objects_remove_namespace(&objects, "ns-0000");
	assert_ok(cluster_objects_put_pod(&objects, "ns-4000/p", json, &pod));
	assert_ok(policy_read(NULL, &policy));
	assert_ok(cluster_objects_check(&objects, policy, &findings, &omitted));
	assert_int_equal(findings.count, 1 + 100 + 1);
	assert_string_equal(findings.items[1].name, "ns-0001");
	assert_string_equal(findings.items[100].name, "ns-0100");
	assert_string_equal(findings.items[101].name, "ns-4000");
	assert_int_equal(omitted, 4999 - 101);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_API_TEST(follows_the_cluster),
		FAKE_API_TEST(reports_a_pod_too_large_to_examine),
		cmocka_unit_test(reports_a_bounded_share_of_the_namespaces),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
