#include <arpa/inet.h>

#include "base/http_strangers.h"
#include "base/text.h"
#include "control/certificate.h"
#include "control/identity.h"
#include "control/review_wire.h"
#include "rules/placement.h"
#include "rules_input.h"

#define REVIEW_START                                                                                          \
	"{\"kind\":\"AdmissionReview\",\"apiVersion\":\"admission.k8s.io/v1\",\"request\":{\"uid\":\"ab-1\"," \
	"\"operation\":\"CREATE\",\"resource\":{\"resource\":\"pods\"},\"object\":"
#define REQUIRES(terms)                                                                                         \
	"{affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " terms \
	"}}}}"
#define EXPRESSION(text) REQUIRES("[{matchExpressions: [" text "]}]")

static void a_daemon_set_covers_the_nodes_that_it_would_be_scheduled_on(void **state)
{
	static const struct {
		const char *spec, *taints;
		bool covers;
	} cases[] = {
		{"{nodeSelector: {os: linux}}", "[]", true},
		{"{nodeSelector: {os: linux, pool: a}}", "[]", false},
		{EXPRESSION("{key: pool, operator: NotIn, values: [a]}"), "[]", true},
		{EXPRESSION("{key: pool, operator: In, values: ['']}"), "[]", false},
		{EXPRESSION("{key: os, operator: Exists}, {key: os, operator: DoesNotExist}"), "[]", false},
		{EXPRESSION("{key: cores, operator: Gt, values: ['7']}"), "[]", true},
		{EXPRESSION("{key: cores, operator: Lt, values: ['8']}"), "[]", false},
		{EXPRESSION("{key: os, operator: Lt, values: ['8']}"), "[]", false},
		{REQUIRES("[{}]"), "[]", false},
		{REQUIRES("[{}, {matchFields: [{key: metadata.name, operator: In, values: [one]}]}]"), "[]",
		 true},
		{"{}", "[{key: gpu, effect: NoSchedule}]", false},
		{"{}",
		 "[{key: gpu, effect: PreferNoSchedule}, {key: node.kubernetes.io/not-ready, effect: NoSchedule}]",
		 true},
		{"{tolerations: [{operator: Exists}]}", "[{key: gpu, value: a, effect: NoExecute}]", true},
		{"{tolerations: [{key: gpu, value: b}]}", "[{key: gpu, value: a, effect: NoExecute}]", false},
		{"{tolerations: [{key: gpu, effect: NoSchedule}]}", "[{key: gpu, effect: NoExecute}]", false},
	};
	CLEANUP(json_decref) json_t *labels = yaml_for_test("{os: linux, cores: '8'}");

	(void)state;
	EACH (test, cases) {
		CLEANUP(json_decref) json_t *spec = yaml_for_test(test->spec);
		CLEANUP(json_decref) json_t *taints = yaml_for_test(test->taints);

		if (placement_covers(spec, "one", labels, taints) != test->covers)
			fail_msg("%s with %s", test->spec, test->taints);
	}
	assert_false(placement_covers(NULL, "one", labels, NULL));
}

static void a_tenants_text_neither_breaks_a_review_nor_drives_a_terminal(void **state)
{
	static const char text[] =
		REVIEW_START "{\"a\\u0000\":100000000000000000000,\"name\":\"\\u001b[2J\"}}}";
	CLEANUP_DONE(review_wire_done) struct review_wire wire = {0};
	CLEANUP_DONE(text_stream_done) struct text_stream answer = {0};

	(void)state;
	assert_ok(review_wire_read(&wire, text, strlen(text), false));
	review_deny_for_now(&wire.review, "no %s", JSON_TEXT(wire.review.object, "name"));
	review_warn(&wire.review, "mind \xff");
	assert_ok(text_stream_open(&answer));
	assert_ok(review_wire_write(&wire, answer.out));
	assert_ok(text_stream_finish(&answer));
	assert_contains(answer.text, "\"uid\":\"ab-1\",\"allowed\":false,\"warnings\":[\"mind \\\\xff\"]");
	assert_contains(answer.text, "\"code\":429");
	assert_contains(answer.text, "no \\\\x1b[2J");
}

static void a_review_too_costly_to_parse_can_still_be_answered(void **state)
{
	CLEANUP_DONE(review_wire_done) struct review_wire wire = {0};
	CLEANUP_DONE(text_stream_done) struct text_stream text = {0};

	(void)state;
	assert_ok(text_stream_open(&text));
	fputs(REVIEW_START "{\"spec\":{\"tolerations\":[{}", text.out);
	for (int i = 0; i < 500000; i++)
		fputs(",{}", text.out);
	fputs("]}}}}", text.out);
	assert_ok(text_stream_finish(&text));
	assert_int_equal(review_wire_read(&wire, text.text, text.size, false), -EFBIG);
	assert_string_equal(wire.uid, "ab-1");
}

static void store(const struct generation *previous, const struct generation *current,
		  struct identity *identity)
{
	CLEANUP(json_decref)
	json_t *secret = json_pack("{so}", "data", identity_data(previous, current, NULL));

	identity_done(identity);
	assert_ok(identity_read(secret, identity));
}

static void a_path_opens_one_webhook_until_its_generation_is_retired(void **state)
{
	CLEANUP_DONE(generation_done) struct generation first = {0};
	CLEANUP_DONE(generation_done) struct generation second = {0};
	CLEANUP_DONE(identity_done) struct identity identity = {0};
	char path[IDENTITY_PATH_SIZE], other[IDENTITY_PATH_SIZE];

	(void)state;
	assert_false(identity_accepts(&identity, "a", ""));
	assert_ok(generation_make("web.example", &first));
	assert_ok(generation_make("fd00::1", &second));
	assert_true(certificate_serves(first.certificate, "web.example"));
	assert_false(certificate_serves(second.certificate, "web.example"));

	store(NULL, &first, &identity);
	identity_path(&identity, "b", other);
	other[1] = 'a';
	assert_false(identity_accepts(&identity, "a", other));
	identity_path(&identity, "a", path);
	store(&first, &second, &identity);
	assert_true(identity_accepts(&identity, "a", path));
	store(NULL, &second, &identity);
	assert_false(identity_accepts(&identity, "a", path));
}

static void a_later_releases_secret_is_left_alone(void **state)
{
	/* {"format":2} */
	CLEANUP(json_decref) json_t *secret = yaml_for_test("data: {identity.json: eyJmb3JtYXQiOjJ9}");
	CLEANUP_DONE(identity_done) struct identity identity = {0};

	(void)state;
	assert_int_equal(identity_read(secret, &identity), -ENOTSUP);
}

static void a_crowd_displaces_only_its_own(void **state)
{
	const struct sockaddr_in quiet = {.sin_family = AF_INET, .sin_addr = {1}},
				 noisy = {.sin_family = AF_INET, .sin_addr = {2}};
	struct strangers strangers = {0};

	(void)state;
	assert_int_equal(strangers_add(&strangers, 0, (const struct sockaddr *)&quiet), -1);
	for (int fd = 1; fd < 1000; fd++)
		assert_int_equal(strangers_add(&strangers, fd, (const struct sockaddr *)&noisy),
				 fd < STRANGER_LIMIT ? -1 : fd - STRANGER_LIMIT + 1);
	strangers_befriend(&strangers, 0);
	assert_true(strangers_is_friend(&strangers, (const struct sockaddr *)&quiet));
	assert_false(strangers_is_friend(&strangers, (const struct sockaddr *)&noisy));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_daemon_set_covers_the_nodes_that_it_would_be_scheduled_on),
		cmocka_unit_test(a_tenants_text_neither_breaks_a_review_nor_drives_a_terminal),
		cmocka_unit_test(a_review_too_costly_to_parse_can_still_be_answered),
		cmocka_unit_test(a_path_opens_one_webhook_until_its_generation_is_retired),
		cmocka_unit_test(a_later_releases_secret_is_left_alone),
		cmocka_unit_test(a_crowd_displaces_only_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
