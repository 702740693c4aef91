#include "kube/watch.h"

#include "checks.h"
#include "fake_api.h"
#include "kube/framing.h"

#define OBJECT(name, version) "{'metadata':{'name':'" name "','resourceVersion':'" version "'}}"
#define PAGE(version, token, items)                                                                          \
	"{'metadata':{'resourceVersion':'" version "','continue':'" token "'},'items':[" items "]}"
#define EVENT(type, object) "{'type':'" type "','object':" object "}\n"
#define FUTURE "{'code':504,'details':{'causes':[{'reason':'ResourceVersionTooLarge'}]}}"

/* Writes down what it hears: +NAME, -NAME, "up" and "down". */
struct observer {
	struct kube_watch_listener listener;
	struct kube_watch *watch;
	char path[16], list_path[32], watch_path[32], heard[256];
};

static void note(struct kube_watch_listener *listener, const char *sign, const char *text)
{
	struct observer *observer = CONTAINER_OF(listener, struct observer, listener);
	const size_t used = strlen(observer->heard);

	snprintf(observer->heard + used, sizeof(observer->heard) - used, "%s%s ", sign, text);
}

static int on_put(struct kube_watch_listener *listener, const char *key, json_t *object)
{
	(void)object;
	note(listener, "+", key);
	return 0;
}

static void on_removed(struct kube_watch_listener *listener, const char *key)
{
	note(listener, "-", key);
}

static void on_state(struct kube_watch_listener *listener, bool synced)
{
	note(listener, "", synced ? "up" : "down");
}

static void observe(struct fake_api *api, struct observer *observer, size_t number)
{
	*observer = (struct observer){.listener = {on_put, on_removed, on_state}};
	snprintf(observer->path, sizeof(observer->path), "/%u", (unsigned)number);
	snprintf(observer->list_path, sizeof(observer->list_path), "%s?limit=500", observer->path);
	snprintf(observer->watch_path, sizeof(observer->watch_path), "%s?watch=1", observer->path);
	assert_ok(kube_watch_new(api->client, &(struct kube_query){.path = observer->path},
				 &observer->listener, &observer->watch));
}

static void lists_watches_and_resumes(void **state)
{
	struct fake_api *api = *state;
	struct observer observer;

	observe(api, &observer, 0);
	FAKE_REPLY(api, "/0?limit=500", .body = PAGE("5", "next", OBJECT("a", "1")));
	FAKE_REPLY(api, "/0?limit=500&continue=next", .body = PAGE("5", "", OBJECT("b", "2")));
	FAKE_REPLY(api, "/0?watch=1", .ending = FAKE_HOLD, .repeats = true);
	FAKE_RUN_UNTIL(api, kube_watch_state(observer.watch).synced);

	const char *target = fake_api_request(api, "/0?watch=1", 0)->target;

	assert_contains(target, "&resourceVersion=5");
	assert_contains(target, "&allowWatchBookmarks=true");
	assert_in_range(strtol(strrchr(target, '&') - 3, NULL, 10), 300, 599);

	fake_api_set_token(api, "second");
	fake_api_push(api, "/0", EVENT("ADDED", OBJECT("c", "6")) "{'type':'DEL", FAKE_HOLD);
	FAKE_RUN_UNTIL(api, strstr(observer.heard, "+c"));
	fake_api_push(api, "/0", "ETED','object':" OBJECT("a", "7") "}" EVENT("BOOKMARK", OBJECT("", "9")),
		      FAKE_END);
	FAKE_RUN_UNTIL(api, fake_api_count(api, "/0?watch=1") == 2);
	assert_contains(fake_api_request(api, "/0?watch=1", 1)->target, "&resourceVersion=9");
	assert_string_equal(fake_api_request(api, "/0?watch=1", 1)->authorization, "Bearer second");
	assert_string_equal(observer.heard, "+a +b up +c -a ");
	assert_int_equal(kube_watch_state(observer.watch).errors, 0);
	kube_watch_free(observer.watch);
}

#define RESUMED "+a +b down up "
#define RESUMED_IN_STREAM "+a +b up down up "
#define LISTED_AGAIN "+a +b down +b +c -a up "
#define LISTED_AGAIN_IN_STREAM "+a +b up down +b +c -a up "

/* All at once, so that their waits overlap. */
static void recovers_from_each_fault(void **state)
{
	struct fake_api *api = *state;
	CLEANUP(free) char *oversized = text_format("{'type':'%*s'}", KUBE_FRAME_LIMIT, "");
	const struct {
		struct fake_reply reply;
		const char *heard;
		int64_t least_wait_ms;
	} faults[] = {
		{{.status = 410}, LISTED_AGAIN, 800},
		{{.body = EVENT("ERROR", "{'code':410}")}, LISTED_AGAIN_IN_STREAM, 800},
		{{.status = 504, .body = FUTURE}, LISTED_AGAIN, 800},
		{{.body = EVENT("ERROR", FUTURE)}, LISTED_AGAIN_IN_STREAM, 800},
		{{.status = 429, .retry_after = "2"}, RESUMED, 2000},
		{{.body = EVENT("ERROR", "{'code':429,'details':{'retryAfterSeconds':2}}")},
		 RESUMED_IN_STREAM,
		 2000},
		{{.status = 503, .body = "<html>"}, RESUMED, 800},
		{{.status = 401}, RESUMED, 800},
		{{.body = ""}, RESUMED_IN_STREAM, 800},
		{{.body = "{'type':'ADD", .ending = FAKE_CUT}, RESUMED_IN_STREAM, 800},
		{{.body = "{'type':'ADD"}, RESUMED_IN_STREAM, 800},
		{{.body = "<html>", .ending = FAKE_HOLD}, LISTED_AGAIN_IN_STREAM, 800},
		{{.body = EVENT("ADDED", "{}")}, LISTED_AGAIN_IN_STREAM, 800},
		{{.body = EVENT("RENAMED", OBJECT("a", "6"))}, LISTED_AGAIN_IN_STREAM, 800},
		{{.body = oversized}, LISTED_AGAIN_IN_STREAM, 800},
	};
	struct observer observers[ARRAY_SIZE(faults)];

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct fake_reply fault = faults[i].reply;

		observe(api, &observers[i], i);
		fault.path = observers[i].watch_path;
		fake_api_script(api, &fault);
		FAKE_REPLY(api, observers[i].watch_path, .ending = FAKE_HOLD);
		FAKE_REPLY(api, observers[i].list_path,
			   .body = PAGE("5", "", OBJECT("a", "1") "," OBJECT("b", "2")));
		FAKE_REPLY(api, observers[i].list_path,
			   .body = PAGE("8", "", OBJECT("b", "2") "," OBJECT("c", "7")));
	}
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		const struct observer *observer = &observers[i];

		FAKE_RUN_UNTIL(api, kube_watch_state(observer->watch).errors &&
					    kube_watch_state(observer->watch).synced);

		const struct fake_request *again = fake_api_request(api, observer->watch_path, 1);

		assert_string_equal(observer->heard, faults[i].heard);
		assert_contains(again->target, strstr(faults[i].heard, "+c") ? "Version=8" : "Version=5");
		assert_true(again->arrived_ms - fake_api_request(api, observer->watch_path, 0)->arrived_ms >=
			    faults[i].least_wait_ms);
		kube_watch_free(observer->watch);
	}
}

static void removes_nothing_until_a_list_is_whole(void **state)
{
	struct fake_api *api = *state;
	struct observer observer;

	observe(api, &observer, 0);
	FAKE_REPLY(api, "/0?limit=500", .body = PAGE("5", "expired", OBJECT("a", "1")));
	FAKE_REPLY(api, "/0?limit=500&continue=expired", 410);
	FAKE_REPLY(api, "/0?limit=500", .body = PAGE("8", "next", OBJECT("b", "6")));
	FAKE_REPLY(api, "/0?limit=500&continue=next", .body = PAGE("8", "", OBJECT("c", "7")));
	FAKE_REPLY(api, "/0?watch=1", .ending = FAKE_HOLD);
	FAKE_RUN_UNTIL(api, kube_watch_state(observer.watch).errors);
	assert_false(kube_watch_state(observer.watch).listed);
	FAKE_RUN_UNTIL(api, kube_watch_state(observer.watch).synced);
	assert_string_equal(observer.heard, "+a down +b +c -a up ");
	kube_watch_free(observer.watch);
}

static void gives_up_on_a_server_that_hangs(void **state)
{
	struct fake_api *api = *state;
	struct observer observer;

	observe(api, &observer, 0);
	FAKE_REPLY(api, "/0?limit=500", .body = "{'items':[" OBJECT("a", "1"), .ending = FAKE_HOLD);
	FAKE_RUN_UNTIL(api, *observer.heard);
	/* For the watch request alone, whose own limit is minutes. */
	kube_client_set_timeout(api->client, 100);
	fake_api_push(api, "/0", "],'metadata':{'resourceVersion':'5'}}", FAKE_END);
	FAKE_RUN_UNTIL(api, kube_watch_state(observer.watch).errors);
	kube_client_set_timeout(api->client, KUBE_TIMEOUT_MS);
	FAKE_REPLY(api, "/0?watch=1", .ending = FAKE_HOLD, .repeats = true);
	FAKE_RUN_UNTIL(api, kube_watch_state(observer.watch).synced);
	assert_string_equal(observer.heard, "+a down up ");
	kube_watch_free(observer.watch);
}

/* The waits are random, but four of up to five minutes all but never end within two seconds. */
static void spreads_lists_from_the_cache_after_a_restart(void **state)
{
	struct fake_api *api = *state;
	const struct kube_query queries[] = {
		{.path = "/slow", .cached = true, .relist_ms_per_object = 1000000},
		{.path = "/quick", .cached = true}};
	struct observer observers[8];

	FAKE_REPLY(api, "/slow?resourceVersion=0", .body = PAGE("5", "", OBJECT("a", "1")), .repeats = true);
	FAKE_REPLY(api, "/quick?resourceVersion=0", .body = PAGE("5", "", OBJECT("a", "1")), .repeats = true);
	FAKE_REPLY(api, "/slow?watch=1", 410, .repeats = true);
	FAKE_REPLY(api, "/quick?watch=1", 410, .repeats = true);
	EACH (observer, observers) {
		*observer = (struct observer){.listener = {on_put, on_removed}};
		assert_ok(kube_watch_new(api->client, &queries[(observer - observers) % 2],
					 &observer->listener, &observer->watch));
	}
	FAKE_RUN_UNTIL(api, fake_api_count(api, "/quick?resourceVersion=0") >= 8);
	assert_in_range(fake_api_count(api, "/slow?resourceVersion=0"), 4, 7);
	EACH (observer, observers)
		kube_watch_free(observer->watch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_API_TEST(lists_watches_and_resumes),
		FAKE_API_TEST(recovers_from_each_fault),
		FAKE_API_TEST(removes_nothing_until_a_list_is_whole),
		FAKE_API_TEST(gives_up_on_a_server_that_hangs),
		FAKE_API_TEST(spreads_lists_from_the_cache_after_a_restart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
