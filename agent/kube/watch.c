#include "kube/watch.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "kube/backoff.h"
#include "kube/framing.h"
#include "kube/keys.h"

enum {
	LEAST_WATCH_SECONDS = 300,
	/* How long past its own timeout the server may keep a watch before we take it for dead. */
	GRACE_SECONDS = 10,
	/* A watch that lasts this long, or brings an event, has worked. */
	WORKED_AFTER_MS = 5000,
	RELIST_SPREAD_LIMIT_MS = 300000,
};

struct kube_watch {
	struct kube_client *client;
	struct kube_query query;
	struct kube_watch_listener *listener;
	struct kube_watch_state state;
	struct kube_call call;
	struct kube_framer framer;
	struct loop_timer timer;
	struct kube_backoff backoff;
	/* Those that the list under way has brought are marked. */
	struct kube_keys keys;
	/* Where to watch from; NULL when a list is due. */
	char *version;
	/* Of the watch request under way. */
	int64_t opened_ms, retry_after_ms;
	bool progressed;
};

static void set_synced(struct kube_watch *watch, bool synced)
{
	const bool was_synced = TAKE_AND_SET(watch->state.synced, synced);

	if (watch->listener->state_changed && !(synced && was_synced))
		watch->listener->state_changed(watch->listener, synced);
}

static int64_t relist_spread_ms(const struct kube_watch *watch)
{
	const uint64_t spread = watch->keys.map.count * (uint64_t)watch->query.relist_ms_per_object;

	return watch->state.listed && !watch->version
		       ? (int64_t)random_below(MIN(spread, RELIST_SPREAD_LIMIT_MS))
		       : 0;
}

static void back_off(struct kube_watch *watch)
{
	watch->state.errors++;
	loop_timer_start(kube_client_loop(watch->client), &watch->timer,
			 kube_backoff_next(&watch->backoff, TAKE_AND_SET(watch->retry_after_ms, 0)) +
				 relist_spread_ms(watch));
	set_synced(watch, false);
}

static int set_version(struct kube_watch *watch, const json_t *object)
{
	const char *version = JSON_TEXT_OR_EMPTY(object, "metadata", "resourceVersion");

	free(TAKE(watch->version));
	if (!*version)
		return error_set(-EBADMSG, "the answer has no resourceVersion");
	watch->version = strdup(version);
	return watch->version ? 0 : error_no_memory();
}

static int put(struct kube_watch *watch, json_t *object)
{
	struct kube_key *key;

	TRY(kube_keys_get(&watch->keys, object, &key));
	key->marked = true;
	if (watch->framer.state.abridged && json_object_set_new(object, KUBE_ABRIDGED, json_true()) < 0)
		return error_no_memory();
	return watch->listener->put(watch->listener, key->text, object);
}

static void forget(struct kube_watch *watch, struct kube_key *key)
{
	watch->listener->removed(watch->listener, key->text);
	kube_keys_remove(&watch->keys, key);
}

static int on_item(struct kube_framer *framer, char *text, size_t size)
{
	CLEANUP(json_decref) json_t *object = NULL;

	TRY(kube_frame_parse(text, size, &object));
	return put(CONTAINER_OF(framer, struct kube_watch, framer), object);
}

/* After etcd is restored, our version lies in the future, and waiting would not help. */
static bool is_from_the_future(const json_t *status)
{
	const json_t *cause = json_array_get(JSON_AT(status, "details", "causes"), 0);

	return text_equal(JSON_TEXT(cause, "reason"), "ResourceVersionTooLarge");
}

static int on_error_event(struct kube_watch *watch, const json_t *status)
{
	const int result = kube_status_error((int)json_integer_value(JSON_AT(status, "code")), status);

	watch->retry_after_ms = (int32_t)json_integer_value(JSON_AT(status, "details", "retryAfterSeconds")) *
				(int64_t)MS_PER_SECOND;
	return is_from_the_future(status) ? -ESTALE : result;
}

static int on_event(struct kube_framer *framer, char *text, size_t size)
{
	struct kube_watch *watch = CONTAINER_OF(framer, struct kube_watch, framer);
	CLEANUP(json_decref) json_t *event = NULL;
	struct kube_key *key;

	TRY(kube_frame_parse(text, size, &event));

	const char *type = JSON_TEXT(event, "type");
	json_t *object = JSON_AT(event, "object");

	if (text_equal(type, "ERROR"))
		return on_error_event(watch, object);
	if (text_equal(type, "ADDED") || text_equal(type, "MODIFIED")) {
		TRY(put(watch, object));
	} else if (text_equal(type, "DELETED")) {
		TRY(kube_keys_get(&watch->keys, object, &key));
		forget(watch, key);
	} else if (!text_equal(type, "BOOKMARK")) {
		return error_set(-EBADMSG, "the answer has an event of no known type");
	}
	watch->progressed = true;
	return set_version(watch, object);
}

static int on_data(struct kube_call *call, const char *bytes, size_t size)
{
	struct kube_watch *watch = CONTAINER_OF(call, struct kube_watch, call);

	if (size == 0 && !watch->framer.list) {
		watch->opened_ms = clock_monotonic_ms();
		set_synced(watch, true);
	}
	return kube_framer_feed(&watch->framer, bytes, size);
}

/* Asks for the events since `version` or, with none, for the page at `token`. */
static int request(struct kube_watch *watch, const char *token)
{
	const bool list = !watch->version;
	const int seconds = LEAST_WATCH_SECONDS + (int)random_below(LEAST_WATCH_SECONDS);
	CLEANUP(free)
	char *path = list ? kube_query_page_path(&watch->query, token)
			  : kube_query_watch_path(&watch->query, watch->version, seconds);

	if (!path)
		return error_no_memory();
	kube_framer_done(&watch->framer);
	watch->framer.list = list;
	watch->framer.frame = list ? on_item : on_event;
	watch->opened_ms = 0;
	watch->progressed = false;
	return kube_call_start(watch->client, &watch->call,
			       &(struct kube_request){
				       .path = path,
				       .accept = kube_query_accept(&watch->query, !list),
				       .timeout_ms = list ? 0 : (seconds + GRACE_SECONDS) * MS_PER_SECOND,
				       .no_retry = true,
				       .compress = list,
			       });
}

static int after_page(struct kube_watch *watch, int result)
{
	CLEANUP(json_decref) json_t *page = NULL;

	TRY(result);
	TRY(kube_framer_finish(&watch->framer, &page));

	const char *token = JSON_TEXT_OR_EMPTY(page, "metadata", "continue");

	if (*token)
		return request(watch, token);
	TRY(set_version(watch, page));
	MAP_EACH (key, &watch->keys.map, struct kube_key, entry)
		if (!key->marked)
			forget(watch, key);
	watch->state.listed = true;
	return request(watch, NULL);
}

static int after_events(struct kube_watch *watch, int result, const struct kube_response *response)
{
	const bool worked = watch->progressed ||
			    (watch->opened_ms && clock_monotonic_ms() - watch->opened_ms >= WORKED_AFTER_MS);
	CLEANUP(json_decref) json_t *status = json_loads(response->body ?: "", 0, NULL);

	if (worked)
		watch->backoff = (struct kube_backoff){0};
	/* An event that we cannot read would come again from the same version. */
	if (result == -ESTALE || result == -EBADMSG || result == -EFBIG || is_from_the_future(status))
		free(TAKE(watch->version));
	TRY(result);
	TRY(kube_framer_finish(&watch->framer, NULL));
	return worked ? request(watch, NULL) : error_set(-ECONNABORTED, "the server ended the watch at once");
}

static void on_done(struct kube_call *call, int result, struct kube_response *response)
{
	struct kube_watch *watch = CONTAINER_OF(call, struct kube_watch, call);

	watch->retry_after_ms = response->retry_after_ms ?: watch->retry_after_ms;
	if ((watch->framer.list ? after_page(watch, result) : after_events(watch, result, response)) < 0) {
		kube_framer_done(&watch->framer);
		back_off(watch);
	}
}

static void on_timer(struct loop_timer *timer)
{
	struct kube_watch *watch = CONTAINER_OF(timer, struct kube_watch, timer);

	MAP_EACH (key, &watch->keys.map, struct kube_key, entry)
		key->marked = false;
	if (request(watch, NULL) < 0)
		back_off(watch);
}

int kube_watch_new(struct kube_client *client, const struct kube_query *query,
		   struct kube_watch_listener *listener, struct kube_watch **result)
{
	struct kube_watch *watch = malloc(sizeof(*watch));

	if (!watch)
		return error_no_memory();
	*watch = (struct kube_watch){
		.client = client,
		.query = *query,
		.listener = listener,
		.call = {.done = on_done, .data = on_data},
		.framer = {.unused_arrays = query->unused_arrays, .memory_budget = query->memory_budget},
		.timer.expired = on_timer,
	};
	loop_timer_start(kube_client_loop(client), &watch->timer, 0);
	*result = watch;
	return 0;
}

void kube_watch_free(struct kube_watch *watch)
{
	if (!watch)
		return;
	kube_call_cancel(&watch->call);
	loop_timer_stop(kube_client_loop(watch->client), &watch->timer);
	kube_framer_done(&watch->framer);
	kube_keys_done(&watch->keys);
	free(watch->version);
	free(watch);
}

struct kube_watch_state kube_watch_state(const struct kube_watch *watch)
{
	return watch->state;
}
