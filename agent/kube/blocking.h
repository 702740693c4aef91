/* For commands: requests that run the client's loop until they end. Not for use in a callback of that loop.
 * If something else quits the loop, such as a signal, they give -EINTR. */
#pragma once

#include "kube/client.h"

/* `object` gets the answer, and may be NULL. */
int kube_send_json(struct kube_client *client, const struct kube_request *request, json_t **object);
int kube_get(struct kube_client *client, const char *path, json_t **object);

/* A call to wait for. `call.data` may be set before it starts; the rest starts zeroed. */
struct kube_future {
	struct kube_call call;
	struct kube_response response;
	/* Set while someone waits. */
	struct loop *waiting;
	int result;
	/* The error's text, since other calls may fail before this one is waited for. */
	char *message;
};

int kube_future_start(struct kube_client *client, struct kube_future *future,
		      const struct kube_request *request);
int kube_future_wait(struct kube_client *client, struct kube_future *future);
/* Cancels it if it is under way. */
void kube_future_done(struct kube_future *future);

/* Lets the calls that are under way do what they can without waiting. It uses up any request to quit. */
int kube_advance(struct kube_client *client);
