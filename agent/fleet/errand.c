#include "fleet/errand.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/random.h"
#include "base/text.h"
#include "fleet/errand_pod.h"
#include "kube/watch.h"

struct errand {
	struct map_entry entry;
	struct errands *errands;
	/* NULL once it has been told, after which the pod is to be deleted. */
	struct errand_listener *listener;
	/* The creation, and then the deletion. */
	struct kube_call call;
	struct loop_timer deadline;
	char namespace[NAMESPACE_SIZE], name[OBJECT_NAME_SIZE], key[NAMESPACE_SIZE + OBJECT_NAME_SIZE];
	char state[PROBLEM_SIZE];
};

struct errands {
	struct kube_client *client;
	struct errands_options options;
	char path[2 * NAMESPACE_SIZE], selector[64];
	struct kube_watch *watch;
	struct kube_watch_listener watcher;
	/* Why the watch is out of step; empty while it is not. */
	char watch_fault[PROBLEM_SIZE];
	struct map by_key;
	bool closing;
	/* Of the last pod that could not be deleted. */
	char leftover[PROBLEM_SIZE];
};

void errands_make_run_id(char id[RUN_ID_SIZE])
{
	snprintf(id, RUN_ID_SIZE, "%06" PRIx32, (uint32_t)random_below(1 << 24) & 0xffffff);
}

static void forget(struct errand *errand)
{
	struct errands *errands = errand->errands;
	struct loop *loop = kube_client_loop(errands->client);

	kube_call_cancel(&errand->call);
	loop_timer_stop(loop, &errand->deadline);
	map_remove(&errands->by_key, &errand->entry);
	free(errand);
	if (errands->closing && !errands->by_key.count)
		loop_quit(loop);
}

static void on_deleted(struct kube_call *call, int result, struct kube_response *response)
{
	struct errand *errand = CONTAINER_OF(call, struct errand, call);

	(void)response;
	if (result < 0 && result != -ENOENT)
		snprintf(errand->errands->leftover, PROBLEM_SIZE, "%.150s: %.300s", errand->key,
			 error_message());
	forget(errand);
}

/* With no grace, since a kubelet that is down would never confirm it. */
static void delete_pod(struct errand *errand)
{
	CLEANUP(free)
	char *path = text_format("/api/v1/namespaces/%s/pods/%s?gracePeriodSeconds=0", errand->namespace,
				 errand->name);

	errand->call.done = on_deleted;

	const int status = path ? kube_call_start(errand->errands->client, &errand->call,
						  &(struct kube_request){.method = "DELETE", .path = path})
				: error_no_memory();

	if (status < 0)
		on_deleted(&errand->call, status, NULL);
}

static void tell(struct errand *errand, const struct errand_outcome *outcome)
{
	struct errand_listener *listener = TAKE(errand->listener);

	loop_timer_stop(kube_client_loop(errand->errands->client), &errand->deadline);
	if (listener && outcome)
		listener->ended(listener, outcome);
}

/* A deletion must not overtake the creation, so on_created begins it if that is under way. */
static void conclude(struct errand *errand, const struct errand_outcome *outcome)
{
	tell(errand, outcome);
	if (!errand->call.transfer)
		delete_pod(errand);
}

static void on_created(struct kube_call *call, int result, struct kube_response *response)
{
	struct errand *errand = CONTAINER_OF(call, struct errand, call);

	if (result < 0) {
		snprintf(errand->state, PROBLEM_SIZE, "cannot create it: %s", error_message());
		tell(errand, &(struct errand_outcome){.failure = errand->state});
	}
	/* After any other fault, the pod may exist all the same. */
	if (response->status / 100 == 4)
		forget(errand);
	else if (!errand->listener)
		delete_pod(errand);
}

static void on_deadline(struct loop_timer *timer)
{
	struct errand *errand = CONTAINER_OF(timer, struct errand, deadline);
	const struct errands *errands = errand->errands;
	char failure[2 * PROBLEM_SIZE], span[CLOCK_TEXT_SIZE];

	snprintf(failure, sizeof(failure), "it did not end within %s (%s)",
		 clock_format_span(errands->options.timeout_ms, span),
		 errands->watch_fault[0] ? errands->watch_fault : errand->state);
	conclude(errand, &(struct errand_outcome){.failure = failure});
}

static struct errand *find_awaited(struct kube_watch_listener *watcher, const char *key)
{
	struct errand *errand =
		MAP_FIND(&CONTAINER_OF(watcher, struct errands, watcher)->by_key, key, struct errand, entry);

	return errand && errand->listener ? errand : NULL;
}

static int on_pod(struct kube_watch_listener *watcher, const char *key, json_t *pod)
{
	struct errand *errand = find_awaited(watcher, key);
	struct errand_outcome outcome;

	if (errand && errand_pod_has_ended(pod, errand->state, &outcome))
		conclude(errand, &outcome);
	return 0;
}

static void on_pod_removed(struct kube_watch_listener *watcher, const char *key)
{
	struct errand *errand = find_awaited(watcher, key);

	if (errand)
		conclude(errand, &(struct errand_outcome){.failure = "something deleted it"});
}

static void on_watch_changed(struct kube_watch_listener *watcher, bool synced)
{
	TEXT_COPY(CONTAINER_OF(watcher, struct errands, watcher)->watch_fault, synced ? "" : error_message());
}

int errands_new(struct kube_client *client, const struct errands_options *options, struct errands **result)
{
	static const char *const unused[] = {"managedFields", "containers", "conditions", "volumes", NULL};
	CLEANUP(errands_free) struct errands *errands = malloc(sizeof(*errands));

	if (!errands)
		return error_no_memory();
	*errands = (struct errands){
		.client = client, .options = *options, .watcher = {on_pod, on_pod_removed, on_watch_changed}};
	snprintf(errands->path, sizeof(errands->path), "/api/v1/%s%s%spods",
		 options->namespace ? "namespaces/" : "", options->namespace ?: "",
		 options->namespace ? "/" : "");
	snprintf(errands->selector, sizeof(errands->selector), RUN_LABEL "=%s", options->run_id);
	TRY(kube_watch_new(client,
			   &(struct kube_query){.path = errands->path,
						.label_selector = errands->selector,
						.unused_arrays = unused},
			   &errands->watcher, &errands->watch));
	*result = TAKE(errands);
	return 0;
}

int errands_start(struct errands *errands, const struct errand_pod *pod, struct errand_listener *listener)
{
	CLEANUP(json_decref) json_t *body = errand_pod_make(pod, &errands->options);
	CLEANUP(free) char *path = text_format("/api/v1/namespaces/%s/pods", pod->namespace);
	CLEANUP(free) struct errand *fresh = malloc(sizeof(*fresh));

	if (!body || !path || !fresh)
		return error_no_memory();
	*fresh = (struct errand){.errands = errands,
				 .listener = listener,
				 .call.done = on_created,
				 .deadline.expired = on_deadline,
				 .state = "it was never seen"};
	TEXT_COPY(fresh->namespace, pod->namespace);
	TEXT_COPY(fresh->name, pod->name);
	snprintf(fresh->key, sizeof(fresh->key), "%s/%s", pod->namespace, pod->name);
	TRY(map_add(&errands->by_key, &fresh->entry, fresh->key));

	struct errand *errand = TAKE(fresh);
	const int status =
		kube_call_start(errands->client, &errand->call,
				&(struct kube_request){.method = "POST", .path = path, .json = body});

	if (status < 0)
		forget(errand);
	else
		loop_timer_start(kube_client_loop(errands->client), &errand->deadline,
				 errands->options.timeout_ms);
	return status;
}

int errands_close(struct errands *errands)
{
	kube_watch_free(TAKE(errands->watch));
	MAP_EACH (errand, &errands->by_key, struct errand, entry)
		if (errand->listener)
			conclude(errand, NULL);
	errands->closing = true;

	const int status = errands->by_key.count ? loop_run(kube_client_loop(errands->client)) : 0;

	errands->closing = false;
	TRY(status);
	if (errands->by_key.count)
		return error_set(-EINTR, "interrupted again, so pods with the label %s are left",
				 errands->selector);
	return errands->leftover[0] ? error_set(-EIO, "cannot delete the pod %s", errands->leftover) : 0;
}

void errands_free(struct errands *errands)
{
	if (!errands)
		return;
	kube_watch_free(errands->watch);
	MAP_EACH (errand, &errands->by_key, struct errand, entry)
		forget(errand);
	map_done(&errands->by_key);
	free(errands);
}
