#include "kube/blocking.h"

#include <string.h>

#include "base/error.h"

static int interrupted(void)
{
	return error_set(-EINTR, "interrupted");
}

static void on_done(struct kube_call *call, int result, struct kube_response *response)
{
	struct kube_future *future = CONTAINER_OF(call, struct kube_future, call);

	future->result = result;
	future->message = result < 0 ? strdup(error_message()) : NULL;
	future->response = TAKE_AND_SET(*response, (struct kube_response){0});
	if (future->waiting)
		loop_quit(future->waiting);
}

int kube_future_start(struct kube_client *client, struct kube_future *future,
		      const struct kube_request *request)
{
	future->call.done = on_done;
	return kube_call_start(client, &future->call, request);
}

int kube_future_wait(struct kube_client *client, struct kube_future *future)
{
	if (future->call.transfer) {
		future->waiting = kube_client_loop(client);

		const int result = loop_run(future->waiting);

		future->waiting = NULL;
		TRY(result);
	}
	if (future->call.transfer)
		return interrupted();
	return future->result < 0 ? error_set(future->result, "%s", future->message ?: "out of memory") : 0;
}

void kube_future_done(struct kube_future *future)
{
	kube_call_cancel(&future->call);
	kube_response_done(&future->response);
	free(TAKE(future->message));
}

int kube_advance(struct kube_client *client)
{
	/* The loop sees this request, and all else that is ready, in its first round. */
	loop_quit(kube_client_loop(client));
	TRY(loop_run(kube_client_loop(client)));
	return 0;
}

int kube_send_json(struct kube_client *client, const struct kube_request *request, json_t **object)
{
	CLEANUP_DONE(kube_future_done) struct kube_future future = {0};

	TRY(kube_future_start(client, &future, request));
	TRY(kube_future_wait(client, &future));
	return object ? TRY_WITH(kube_response_json(&future.response, object), "%s", request->path) : 0;
}

int kube_get(struct kube_client *client, const char *path, json_t **object)
{
	return kube_send_json(client, &(struct kube_request){.path = path}, object);
}
