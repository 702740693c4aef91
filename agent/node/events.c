#include "node/events.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "base/random.h"
#include "base/text.h"
#include "kube/backoff.h"

/* Twice the pods of a large node. Past it, the pod that has been quiet longest is forgotten. */
enum { SERIES_LIMIT = 512, PAUSE_GROWTH = 3 };

const struct events_pace events_default_pace = {
	.first_pause_ms = 10000, .last_pause_ms = 300000, .burst = 25, .refill_ms = 5000};

/* One pod's denials, or its would-be denials. */
struct series {
	struct map_entry entry;
	char key[48], uid[40], namespace[64], pod[256];
	/* Of the latest denial. */
	char process[32], destination[64];
	bool observed;
	/* The Event's name. */
	uint64_t id;
	bool created;
	int32_t count, written_count;
	int64_t first_wall_ms, last_wall_ms, last_ms;
	int64_t due_ms, pause_ms;
};

struct events {
	struct kube_client *client;
	const char *node_name;
	const struct events_pace *pace;
	struct map series;
	struct loop_timer timer;
	/* One write at a time. */
	struct kube_call call;
	struct series *writing;
	int32_t writing_count;
	/* When the node's budget will be whole again, and when the server may be tried after a fault. */
	int64_t refilled_ms, resume_ms;
	struct kube_backoff backoff;
	bool refusal_logged;
};

static void forget(struct events *events, struct series *series)
{
	map_remove(&events->series, &series->entry);
	free(series);
}

static json_t *make_message(const struct series *series)
{
	CLEANUP(free) char *process = text_printable(series->process);
	CLEANUP(free)
	char *who = *series->process ? text_format("Process \"%s\"", process ?: "") : text_format("This pod");

	return !who ? NULL
		    : json_sprintf(
			      "%s %s the cloud's metadata service%s%s%s: it hands out the node's credentials. "
			      "A cloud SDK in this pod %s no credentials there. Give the pod its own with workload "
			      "identity, and set its region in the environment; or ask the cluster's administrator "
			      "for an exemption in podfence's policy.",
			      who, series->observed ? "called" : "was denied",
			      *series->destination ? " at " : "", series->destination,
			      series->observed ? ", which will be denied once podfence enforces" : "",
			      series->observed ? "will then find" : "finds");
}

static json_t *make_patch(const struct series *series)
{
	char last[CLOCK_TEXT_SIZE];

	return json_pack("{s:i, s:s, s:o}", "count", series->count, "lastTimestamp",
			 clock_format_time(series->last_wall_ms, last), "message", make_message(series));
}

/* kubectl looks for a mirror pod's Events under its config hash, which is the UID that the node knows. */
static json_t *make_event(const struct events *events, const struct series *series, const char *name)
{
	char first[CLOCK_TEXT_SIZE];
	CLEANUP(json_decref)
	json_t *event = json_pack(
		"{s:s, s:s, s:{s:s}, s:{s:s, s:s, s:s, s:s, s:s}, s:s, s:s, s:{s:s, s:s}, s:s, s:s, s:s}",
		"apiVersion", "v1", "kind", "Event", "metadata", "name", name, "involvedObject", "apiVersion",
		"v1", "kind", "Pod", "namespace", series->namespace, "name", series->pod, "uid", series->uid,
		"type", "Warning", "reason", series->observed ? "MetadataWouldBeDenied" : "MetadataDenied",
		"source", "component", "podfence", "host", events->node_name, "reportingComponent",
		"podfence", "reportingInstance", events->node_name, "firstTimestamp",
		clock_format_time(series->first_wall_ms, first));

	return json_object_update_new(event, make_patch(series)) < 0 ? NULL : TAKE(event);
}

static int start_write(struct events *events, struct series *series)
{
	char name[32];

	snprintf(name, sizeof(name), "podfence.%016" PRIx64, series->id);

	CLEANUP(json_decref)
	json_t *body = series->created ? make_patch(series) : make_event(events, series, name);
	CLEANUP(free) char *namespace = kube_escape(series->namespace);
	CLEANUP(free)
	char *path = text_format("/api/v1/namespaces/%s/events%s%s", namespace ?: "",
				 series->created ? "/" : "", series->created ? name : "");

	if (!body || !namespace || !path)
		return error_no_memory();
	TRY(kube_call_start(events->client, &events->call,
			    &(struct kube_request){.method = series->created ? "PATCH" : "POST",
						   .path = path,
						   .json = body,
						   .content_type = series->created ? KUBE_MERGE_PATCH : NULL,
						   .no_retry = true}));
	events->writing = series;
	events->writing_count = series->count;
	return 0;
}

static void mark_written(const struct events *events, struct series *series, int32_t count)
{
	series->written_count = count;
	series->pause_ms = MIN(MAX(series->pause_ms * PAUSE_GROWTH, events->pace->first_pause_ms),
			       events->pace->last_pause_ms);
	series->due_ms = clock_monotonic_ms() + series->pause_ms;
}

/* A new series is due from the start of time, so that looping pods cannot starve a pod's first Event. */
static struct series *most_overdue(const struct events *events)
{
	struct series *found = NULL;

	MAP_EACH (series, &events->series, struct series, entry)
		if (series->count != series->written_count && (!found || series->due_ms < found->due_ms))
			found = series;
	return found;
}

static void wake(struct events *events, int64_t delay_ms)
{
	loop_timer_start(kube_client_loop(events->client), &events->timer, delay_ms);
}

static void on_timer(struct loop_timer *timer)
{
	struct events *events = CONTAINER_OF(timer, struct events, timer);
	struct series *series = events->writing ? NULL : most_overdue(events);
	const struct events_pace *pace = events->pace;

	if (!series)
		return;

	const int64_t now = clock_monotonic_ms();
	const int64_t affordable_ms = events->refilled_ms - (pace->burst - 1) * pace->refill_ms;
	const int64_t due_ms = MAX(series->due_ms, MAX(affordable_ms, events->resume_ms));

	if (due_ms > now) {
		wake(events, due_ms - now);
		return;
	}
	events->refilled_ms = MAX(events->refilled_ms, now) + pace->refill_ms;
	if (start_write(events, series) < 0) {
		mark_written(events, series, series->count);
		wake(events, 0);
	}
}

static void on_written(struct kube_call *call, int result, struct kube_response *response)
{
	struct events *events = CONTAINER_OF(call, struct events, call);
	struct series *series = TAKE(events->writing);

	wake(events, 0);
	if (result == (series->created ? -ENOENT : -EEXIST)) {
		/* The Event has expired; or it was made, and the answer lost. */
		series->created = !series->created;
	} else if (result >= 0) {
		series->created = true;
		events->backoff = (struct kube_backoff){0};
		events->refusal_logged = false;
		mark_written(events, series, events->writing_count);
	} else if (result == -EACCES || result == -EINVAL || result == -ENOENT) {
		/* This pod's alone, perhaps: a namespace that is going, or a quota. Others must not wait for
		 * it. */
		if (!TAKE_AND_SET(events->refusal_logged, true))
			log_warn("an Event was refused", "error", error_message());
		mark_written(events, series, events->writing_count);
	} else {
		const int64_t now = clock_monotonic_ms();

		series->due_ms = now;
		events->resume_ms = now + kube_backoff_next(&events->backoff, response->retry_after_ms);
	}
}

static void make_room(struct events *events)
{
	struct series *quietest = NULL;

	if (events->series.count < SERIES_LIMIT)
		return;
	MAP_EACH (series, &events->series, struct series, entry)
		if (series != events->writing && (!quietest || series->last_ms < quietest->last_ms))
			quietest = series;
	if (quietest)
		forget(events, quietest);
}

static struct series *get_series(struct events *events, const struct cluster_denial *denial)
{
	char key[sizeof(((struct series *)NULL)->key)];

	snprintf(key, sizeof(key), "%d%s", denial->observed, denial->uid);

	struct series *known = MAP_FIND(&events->series, key, struct series, entry);
	CLEANUP(free) struct series *series = known ? NULL : calloc(1, sizeof(*series));

	if (!series)
		return known;
	TEXT_COPY(series->key, key);
	TEXT_COPY(series->uid, denial->uid);
	TEXT_COPY(series->namespace, denial->namespace);
	TEXT_COPY(series->pod, denial->pod);
	series->observed = denial->observed;
	series->id = random_below(UINT64_MAX);
	series->first_wall_ms = clock_wall_ms();
	make_room(events);
	return map_add(&events->series, &series->entry, series->key) < 0 ? NULL : TAKE(series);
}

void events_report(struct events *events, const struct cluster_denial *denial)
{
	const bool named =
		denial->uid && denial->namespace && *denial->namespace && denial->pod && *denial->pod;
	struct series *series = named ? get_series(events, denial) : NULL;

	if (!series)
		return;
	if (series->count == series->written_count)
		wake(events, 0);
	series->count += series->count < INT32_MAX;
	series->last_ms = clock_monotonic_ms();
	series->last_wall_ms = clock_wall_ms();
	/* The fence knows no process, and must not blank the one that a refusal named. */
	if (denial->process && *denial->process)
		TEXT_COPY(series->process, denial->process);
	if (denial->destination)
		TEXT_COPY(series->destination, denial->destination);
}

int events_new(struct kube_client *client, const char *node_name, const struct events_pace *pace,
	       struct events **result)
{
	struct events *events = malloc(sizeof(*events));

	if (!events)
		return error_no_memory();
	*events = (struct events){.client = client,
				  .node_name = node_name,
				  .pace = pace,
				  .timer.expired = on_timer,
				  .call.done = on_written};
	*result = events;
	return 0;
}

void events_free(struct events *events)
{
	if (!events)
		return;
	kube_call_cancel(&events->call);
	loop_timer_stop(kube_client_loop(events->client), &events->timer);
	MAP_EACH (series, &events->series, struct series, entry)
		forget(events, series);
	map_done(&events->series);
	free(events);
}
