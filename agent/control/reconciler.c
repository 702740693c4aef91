#include "control/reconciler.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"

/* After a patch, the watch that brings its result usually wakes us before ECHO_MS. */
enum { ECHO_MS = 250, RETRY_MS = 1000, PATCH_TIMEOUT_MS = 5000 };

static void fail(struct reconciler *reconciler)
{
	if (!TAKE_AND_SET(reconciler->failing, true))
		log_warn("failed, and will keep trying", "to", reconciler->purpose, "error", error_message());
	reconciler_wake(reconciler, RETRY_MS);
}

static void on_timer(struct loop_timer *timer)
{
	struct reconciler *reconciler = CONTAINER_OF(timer, struct reconciler, timer);

	if (!reconciler->call.transfer && reconciler->step(reconciler) < 0)
		fail(reconciler);
}

static void on_done(struct kube_call *call, int result, struct kube_response *response)
{
	struct reconciler *reconciler = CONTAINER_OF(call, struct reconciler, call);
	CLEANUP(json_decref) json_t *object = NULL;

	/* A conflict says only that the watch has news on its way. */
	if (result < 0 && result != -EEXIST) {
		fail(reconciler);
		return;
	}
	reconciler->failing = false;
	reconciler_wake(reconciler, ECHO_MS);
	if (result >= 0 && reconciler->stored && kube_response_json(response, &object) == 0)
		reconciler->stored(reconciler, object);
}

void reconciler_wake(struct reconciler *reconciler, int64_t delay_ms)
{
	struct loop_timer *timer = &reconciler->timer;

	timer->expired = on_timer;
	if (!timer->running || timer->due_ms > clock_monotonic_ms() + delay_ms)
		loop_timer_start(kube_client_loop(reconciler->client), timer, delay_ms);
}

int reconciler_patch(struct reconciler *reconciler, const char *path, const char *type, json_t *patch)
{
	CLEANUP(json_decref) json_t *owned = patch;

	if (!owned)
		return error_no_memory();
	reconciler->call.done = on_done;
	return kube_call_start(reconciler->client, &reconciler->call,
			       &(struct kube_request){.method = "PATCH",
						      .path = path,
						      .json = owned,
						      .content_type = type,
						      .timeout_ms = PATCH_TIMEOUT_MS,
						      .no_retry = true});
}

void reconciler_done(struct reconciler *reconciler)
{
	kube_call_cancel(&reconciler->call);
	if (reconciler->client)
		loop_timer_stop(kube_client_loop(reconciler->client), &reconciler->timer);
}
