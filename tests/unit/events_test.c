#include "node/events.h"

#include "checks.h"
#include "fake_api.h"

#define EVENTS "/api/v1/namespaces/team/events"

DEFINE_CLEANUP(struct events, events_free)

enum { HOUR_MS = 3600000 };

static const struct events_pace unhurried = {.burst = 1};

static void deny(struct events *events, const char *pod, const char *process)
{
	events_report(events,
		      &(struct cluster_denial){pod, "team", pod, process, "169.254.169.254:80", false});
}

static const struct fake_request *await_write(struct fake_api *api, size_t index)
{
	FAKE_RUN_UNTIL(api, fake_api_count(api, EVENTS) > index);
	return fake_api_request(api, EVENTS, index);
}

static void one_event_counts_a_pods_denials(void **state)
{
	struct fake_api *api = *state;
	CLEANUP(events_free) struct events *events = NULL;

	FAKE_REPLY(api, EVENTS, .repeats = true);
	assert_ok(events_new(api->client, "node", &unhurried, &events));
	deny(events, "web", "\xff\x1b[2J");

	CLEANUP(json_decref) json_t *event = json_loads(await_write(api, 0)->body, 0, NULL);

	assert_string_equal(JSON_TEXT(event, "type"), "Warning");
	assert_string_equal(JSON_TEXT(event, "reason"), "MetadataDenied");
	assert_string_equal(JSON_TEXT(event, "involvedObject", "uid"), "web");
	assert_contains(JSON_TEXT(event, "message"), "Process \"\\xff\\x1b[2J\" was denied");
	assert_contains(JSON_TEXT(event, "message"), "workload identity");

	for (int i = 0; i < 1000; i++)
		deny(events, "web", NULL);
	assert_string_equal(await_write(api, 1)->method, "PATCH");
	assert_contains(await_write(api, 1)->target, JSON_TEXT(event, "metadata", "name"));
	assert_contains(await_write(api, 1)->body, "\"count\":1001,\"lastTimestamp\":\"2");

	events_report(events, &(struct cluster_denial){"web", "team", "web", .observed = true});
	assert_contains(await_write(api, 2)->body, "MetadataWouldBeDenied");
}

static void a_looping_pod_does_not_crowd_out_another(void **state)
{
	static const struct events_pace pace = {
		.first_pause_ms = HOUR_MS, .last_pause_ms = HOUR_MS, .burst = 2, .refill_ms = HOUR_MS};
	struct fake_api *api = *state;
	CLEANUP(events_free) struct events *events = NULL;

	FAKE_REPLY(api, EVENTS, .repeats = true);
	assert_ok(events_new(api->client, "node", &pace, &events));
	for (int turn = 0; turn < 50 || fake_api_count(api, EVENTS) == 0; turn++) {
		deny(events, "looping", "curl");
		fake_api_turn(api);
	}
	deny(events, "quiet", "curl");
	assert_contains(await_write(api, 1)->body, "quiet");

	/* The node's budget is spent, however many pods come. */
	for (int i = 0; i < 2000; i++) {
		CLEANUP(free) char *pod = text_format("pod-%d", i);

		deny(events, pod, "curl");
		if (i % 40 == 0)
			fake_api_turn(api);
	}
	assert_int_equal(fake_api_count(api, EVENTS), 2);
}

static void outlasts_faults_and_an_expired_event(void **state)
{
	static const struct {
		const char *method;
		unsigned status;
	} writes[] = {{"POST", 500}, {"POST", 409}, {"PATCH", 404}, {"POST", 201}};
	struct fake_api *api = *state;
	CLEANUP(events_free) struct events *events = NULL;

	EACH (write, writes)
		FAKE_REPLY(api, EVENTS, write->status);
	assert_ok(events_new(api->client, "node", &unhurried, &events));
	deny(events, "web", "curl");
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++)
		assert_string_equal(await_write(api, i)->method, writes[i].method);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_API_TEST(one_event_counts_a_pods_denials),
		FAKE_API_TEST(a_looping_pod_does_not_crowd_out_another),
		FAKE_API_TEST(outlasts_faults_and_an_expired_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
