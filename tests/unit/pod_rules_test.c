/* What tests/api/pod_security.bats cannot ask its API server: newer versions, ephemeral containers, and all
 * that is podfence's own. */
#include "rules/cross_check.h"
#include "unit/rules_input.h"

#define RESTRICTED                                                                                           \
	"allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}"
#define HASH "0123456789abcdef0123456789abcdef"

static struct pod *reduce(const char *kind, json_t *given)
{
	CLEANUP(json_decref) json_t *json = given;
	struct pod *pod = NULL;

	assert_ok(pod_reduce(kind, json, "team", &pod));
	return pod;
}

static void judges_the_newest_versions(void **state)
{
	static const struct {
		const char *spec;
		unsigned changes_at;
		enum pod_security_level before, after;
	} cases[] = {
		{"hostUsers: false, containers: [{securityContext: {runAsUser: 0, " RESTRICTED "}}]", 35,
		 LEVEL_BASELINE, LEVEL_RESTRICTED},
		{"hostUsers: false, containers: [{securityContext: {procMount: Unmasked, " RESTRICTED "}}]",
		 35, LEVEL_PRIVILEGED, LEVEL_BASELINE},
		{"containers: [{securityContext: {procMount: Unmasked}}]", 35, LEVEL_PRIVILEGED,
		 LEVEL_PRIVILEGED},
		{"securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat}]}", 37, LEVEL_PRIVILEGED,
		 LEVEL_RESTRICTED},
		{"ephemeralContainers: [{securityContext: {runAsNonRoot: true}}]", 8, LEVEL_RESTRICTED,
		 LEVEL_BASELINE},
	};

	(void)state;
	EACH (test, cases) {
		CLEANUP(free) struct pod *pod = reduce("Pod", YAML("spec: {%s}", test->spec));

		assert_int_equal(pod_security_strictest(pod->security, test->changes_at - 1), test->before);
		assert_int_equal(pod_security_strictest(pod->security, test->changes_at), test->after);
	}
}

static void reads_labels_as_the_api_server_does(void **state)
{
	static const struct {
		const char *level, *version;
		struct pod_security_standard standard;
		bool pinned;
	} cases[] = {
		{"baseline", "v1.30", {LEVEL_BASELINE, 30}, true},
		{"privileged", "v1.0", {LEVEL_PRIVILEGED, 0}, true},
		{"Baseline", "v1.99", {LEVEL_RESTRICTED, 34}, true},
		{"", "latest", {LEVEL_RESTRICTED, 34}, false},
		{"baseline", "v1.030", {LEVEL_BASELINE, 34}, false},
		{"baseline", "v1.30.1", {LEVEL_BASELINE, 34}, false},
		{"baseline", "1.30", {LEVEL_BASELINE, 34}, false},
	};

	(void)state;
	EACH (test, cases) {
		CLEANUP(json_decref)
		json_t *json =
			YAML("metadata: {labels: {" ENFORCE_LABEL ": '%s', " ENFORCE_VERSION_LABEL ": '%s'}}",
			     test->level, test->version);
		CLEANUP(free) struct namespace *namespace = NULL;

		assert_ok(namespace_reduce(json, &namespace));
		assert_int_equal(namespace_standard(namespace, 34).level, test->standard.level);
		assert_int_equal(namespace_standard(namespace, 34).minor, test->standard.minor);
		assert_int_equal(namespace->pinned, test->pinned);
	}
	assert_int_equal(namespace_cluster_minor("v1.31.4-eks-2d5f260"), 31);
}

static void names_the_workload(void **state)
{
	static const struct {
		const char *owner, *workload;
	} cases[] = {
		{"controller: true, kind: ReplicaSet, name: my-web-6d4c", "Deployment/my-web"},
		{"controller: true, kind: ReplicaSet, name: my-web", "ReplicaSet/my-web"},
		{"controller: true, kind: Job, name: backup-29981760", "CronJob/backup"},
		{"controller: true, kind: Job, name: migrate-20270102", "Job/migrate-20270102"},
		{"controller: true, kind: StatefulSet, name: db", "StatefulSet/db"},
		{"controller: true, kind: Node, name: node", "Pod/own"},
		{"kind: Job, name: other", "Pod/own"},
	};

	(void)state;
	EACH (test, cases) {
		CLEANUP(free)
		struct pod *pod = reduce(
			"Pod",
			YAML("{metadata: {name: own, labels: {pod-template-hash: 6d4c}, ownerReferences: [{%s}]}, spec: {}}",
			     test->owner));

		assert_string_equal(pod->facts.workload, test->workload);
	}
}

static void gives_the_facts_that_the_guard_needs(void **state)
{
	static const char *const format =
		"{metadata: {uid: own, annotations: {kubernetes.io/config.mirror: '%s'}}, spec: {%s}, "
		"status: {phase: %s, podIPs: [{ip: 10.0.0.1}, {ip: 'fd00::1'}, {ip: 10.0.0.2}]}}";
	CLEANUP(free) struct pod *mirror = reduce("Pod", YAML(format, HASH, "hostNetwork: true", "Running"));
	CLEANUP(free)
	struct pod *forged = reduce(
		"Pod", YAML(format, "01234567-89ab-cdef-0123-456789abcdef", "serviceAccount: ci", "Running"));
	CLEANUP(free) struct pod *done = reduce("Pod", YAML(format, "", "", "Succeeded"));

	(void)state;
	assert_string_equal(mirror->facts.uid, HASH);
	assert_string_equal(mirror->facts.service_account, "default");
	assert_int_equal(mirror->facts.address_count, 0);
	assert_string_equal(forged->facts.uid, "own");
	assert_string_equal(forged->facts.service_account, "ci");
	assert_int_equal(forged->facts.address_count, 2);
	assert_true(done->finished);
	assert_int_equal(done->facts.address_count, 0);
}

/* Checks the pod twice, as two of one workload, and compares "CHECK SEVERITY " for each finding. */
static void expect_findings(const char *metadata, const char *spec, const char *expected)
{
	static const char policy_text[] =
		"exempt: [{namespace: kube-system}, {namespace: team, serviceAccount: trusted}]";
	CLEANUP(free) struct pod *pod = reduce("Pod", YAML("{metadata: {%s}, spec: {%s}}", metadata, spec));
	CLEANUP_DONE(findings_done) struct findings findings = {0};
	CLEANUP(policy_free) struct policy *policy = NULL;
	struct phrase found = {""};

	assert_ok(policy_parse("policy", policy_text, strlen(policy_text), &policy));
	for (int i = 0; i < 2; i++)
		assert_ok(cross_check_pod(&(struct cross_check){policy, 0, &findings}, pod, NULL));
	cross_check_merge(&findings);
	LIST_EACH (finding, &findings)
		phrase_append(&found, "%s %s", finding->check, severity_name(finding->severity));
	assert_string_equal(PHRASE("%s: %s", spec, found.text), PHRASE("%s: %s", spec, expected));
}

static void weighs_host_network_by_net_raw(void **state)
{
	static const char *const with[] = {"", "drop: [CHOWN]", "drop: [CAP_NET_RAW]", "drop: [CAP_ALL]",
					   "drop: [ALL], add: [net_raw]"};
	static const char *const without[] = {"drop: [all]", "drop: [CAP_NET_RAW, NET_RAW]",
					      "drop: [NET_RAW]", "drop: [NET_RAW], add: [NET_RAW]"};
	static const char *const format =
		"hostNetwork: true, initContainers: [{securityContext: {capabilities: {%s}}}]";

	(void)state;
	EACH (capabilities, with)
		expect_findings("", PHRASE(format, *capabilities), "host-network critical");
	EACH (capabilities, without)
		expect_findings("", PHRASE(format, *capabilities), "host-network high");
	expect_findings("", "hostNetwork: true, serviceAccountName: trusted", "");
	expect_findings("namespace: kube-system, name: cilium-envoy-x", "hostNetwork: true", "");
}

static void finds_each_way_past_the_guard(void **state)
{
	static const char *const mount =
		"volumes: [{name: v, hostPath: {path: %s}}], containers: [{volumeMounts: [{name: %s}]}]";
	static const char *const adds = "%s containers: [{securityContext: {capabilities: {add: [%s]}}}]";
	static const char *const probe = "containers: [{lifecycle: {postStart: {httpGet: {host: %s}}}}]";

	(void)state;
	expect_findings("", "ephemeralContainers: [{securityContext: {privileged: true}}]",
			"guard-bypass critical");
	expect_findings("", PHRASE(adds, "", "CAP_SYS_ADMIN"), "guard-bypass critical");
	expect_findings("", PHRASE(adds, "hostUsers: false,", "SYS_ADMIN"), "");
	expect_findings("", PHRASE(adds, "", "NET_ADMIN, SYS_PTRACE"), "");
	expect_findings("", PHRASE(adds, "hostPID: true,", "SYS_PTRACE"), "guard-bypass critical");
	expect_findings("", PHRASE(mount, "/var//run/./containerd/", "v, readOnly: true"),
			"guard-bypass critical");
	expect_findings("", PHRASE(mount, "/./var/run", "v"), "guard-bypass critical");
	expect_findings("", PHRASE(mount, "/sys", "v"), "guard-bypass critical");
	expect_findings("", PHRASE(mount, "/sys", "v, readOnly: true"), "");
	expect_findings("", PHRASE(mount, "/", "other"), "");
	expect_findings("", PHRASE(mount, "/var/log", "v"), "");
	expect_findings("", PHRASE(probe, "169.254.169.254"), "guard-bypass high");
	expect_findings("", PHRASE(probe, "127.0.0.1"), "");
	expect_findings("annotations: {k8s.v1.cni.cncf.io/networks: sriov}", "", "guard-bypass high");
}

static void knows_a_relay_by_its_image(void **state)
{
	static const char *const system = "namespace: kube-system";

	(void)state;
	expect_findings(system, "containers: [{image: traefik}]", "exempt-relay high");
	expect_findings(system, "containers: [{image: 'mirror:5000/istio/proxyv2:1@sha256:0'}]",
			"exempt-relay high");
	expect_findings(system, "containers: [{image: web}, {image: istio/proxyv2}]", "");
	expect_findings(system, "containers: [{image: traefik/whoami}]", "");
	expect_findings(system, "containers: [{image: external-secrets, args: [webhook]}]", "");
	expect_findings("namespace: kube-system, name: ztunnel-x", "containers: [{image: istio/ztunnel}]",
			"");
	expect_findings("", "containers: [{image: traefik}]", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(judges_the_newest_versions),
		cmocka_unit_test(reads_labels_as_the_api_server_does),
		cmocka_unit_test(names_the_workload),
		cmocka_unit_test(gives_the_facts_that_the_guard_needs),
		cmocka_unit_test(weighs_host_network_by_net_raw),
		cmocka_unit_test(finds_each_way_past_the_guard),
		cmocka_unit_test(knows_a_relay_by_its_image),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
