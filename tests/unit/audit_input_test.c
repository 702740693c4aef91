#include "base/clock.h"
#include "kube/manifest.h"
#include "rules/baseline.h"
#include "rules/installation.h"
#include "rules/survey.h"
#include "unit/rules_input.h"

enum { MUTANTS = 1500 };

static const char sample[] =
	"{\"items\": [{\"metadata\": {\"name\": \"a\", \"labels\": {\"k\": \"v\"}}}], \"apiVersion\": \"v1\", \"kind\": \"NamespaceList\"}\n"
	"---\napiVersion: v1\nkind: List\nitems:\n"
	"- {apiVersion: v1, kind: Pod, metadata: &m {name: p, ownerReferences: [{controller: true, kind: Job, name: j-1}]},\n"
	"   spec: {hostNetwork: yes, volumes: [{name: v, hostPath: {path: /var/run}}], containers: [{image: 'a:1/b@c',\n"
	"   volumeMounts: [{name: v}], securityContext: {capabilities: {add: [ALL]}}}]}}\n"
	"- {apiVersion: external-secrets.io/v1, kind: ClusterSecretStore, metadata: {<<: *m}, spec: {conditions: [\n"
	"   {namespaces: [a], namespaceRegexes: ['^a+'], namespaceSelector: {matchLabels: {k: !!binary dg==}}}]}}\n"
	"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: aws-auth, namespace: kube-system}\ndata:\n  mapRoles: |\n"
	"    - {rolearn: 'arn:aws:iam::111122223333:role/n', groups: [system:nodes, x]}\n";

struct intake {
	struct manifest_listener listener;
	struct inventory *inventory;
	size_t faults;
};

static int take_document(struct manifest_listener *listener, json_t *json, size_t line)
{
	struct intake *intake = CONTAINER_OF(listener, struct intake, listener);
	const struct object object = {
		.group = text_equal(JSON_TEXT(json, "apiVersion"), "v1") ? "" : SECRETS_API_GROUP,
		.kind = JSON_TEXT_OR_EMPTY(json, "kind"),
		.namespace = JSON_TEXT(json, "metadata", "namespace") ?: "a",
		.name = JSON_TEXT_OR_EMPTY(json, "metadata", "name"),
		.json = json,
		.origin = {"sample", line},
	};
	const int result = inventory_add(intake->inventory, &object);

	return result == -EINVAL ? listener->fault(listener, line) : result;
}

static int count_fault(struct manifest_listener *listener, size_t line)
{
	assert_in_range(line, 1, 30);
	CONTAINER_OF(listener, struct intake, listener)->faults++;
	return 0;
}

/* Returns the number of faults. */
static size_t examine(const char *text, size_t size, struct audit *audit)
{
	CLEANUP(inventory_free) struct inventory *inventory = NULL;
	CLEANUP(policy_free) struct policy *policy = NULL;

	assert_ok(inventory_new(RBAC_FROM_CLUSTER, &inventory));

	struct intake intake = {{take_document, count_fault}, inventory, 0};

	assert_ok(manifest_read(text, size, &intake.listener));
	assert_ok(inventory_finish(inventory));
	assert_ok(installation_policy(inventory, audit, &policy));
	assert_ok(survey_run(inventory, policy, audit));
	return intake.faults;
}

/* Each copy has its exact size, so that the sanitizer sees a read past the end. */
static void survives_damaged_input(void **state)
{
	static const char marks[] = "{}[]:,\"'\n-*&!|0 \xff";
	size_t damaged = 0, with_findings = 0;
	unsigned seed = 1;

	(void)state;
	for (int i = 0; i < MUTANTS; i++) {
		const size_t size = i % 4 ? strlen(sample) : 1 + (size_t)rand_r(&seed) % strlen(sample);
		CLEANUP_DONE(audit_done) struct audit audit = {0};
		CLEANUP(free) char *text = malloc(size);

		assert_non_null(text);
		memcpy(text, sample, size);
		for (int change = 0; change <= i % 3; change++)
			text[(size_t)rand_r(&seed) % size] = marks[(size_t)rand_r(&seed) % sizeof(marks)];
		damaged += examine(text, size, &audit) > 0;
		with_findings += audit.findings.count > 0;
	}
	assert_in_range(damaged, MUTANTS / 4, MUTANTS - 1);
	assert_in_range(with_findings, MUTANTS / 2, MUTANTS);
}

static size_t accepted_at(const char *time)
{
	static const char text[] =
		"{version: 1, waivers: [{check: aws-auth, name: '*', message: role/n, reason: r, expires: 2027-03-31}]}";
	CLEANUP_DONE(baseline_done) struct baseline baseline = {0};
	CLEANUP_DONE(audit_done) struct audit audit = {0};
	int64_t now_ms = 0;

	assert_int_equal(examine(sample, strlen(sample), &audit), 0);
	assert_ok(clock_parse_time(time, &now_ms));
	assert_ok(baseline_parse(&baseline, "baseline", text, strlen(text)));
	assert_ok(baseline_apply(&baseline, now_ms, &audit));
	assert_int_equal(audit.findings.count + audit.accepted.count, 5);
	return audit.accepted.count;
}

static void a_waiver_lasts_through_its_day(void **state)
{
	(void)state;
	assert_int_equal(accepted_at("2027-03-31T23:59:59Z"), 1);
	assert_int_equal(accepted_at("2027-04-01T00:00:00Z"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(survives_damaged_input),
		cmocka_unit_test(a_waiver_lasts_through_its_day),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
