/* Requests to the API server, any number at a time, on an event loop. A request fails with an error of
 * kube_status_error, or -ETIMEDOUT, -EFBIG (past its size limit), -EPERM (no credentials to be had) or
 * -ECONNABORTED (no connection, or a broken one). */
#pragma once

#include "base/loop.h"
#include "kube/config.h"
#include "kube/request.h"

struct kube_client;

/* Lives inside its owner, which a callback finds with CONTAINER_OF. Either callback may start or cancel any
 * call, and `done` may free the owner. Neither may block, nor free the client. */
struct kube_call {
	/* Called once, from the loop, unless the call is cancelled. When `result` is negative,
	 * error_message() says why. */
	void (*done)(struct kube_call *call, int result, struct kube_response *response);
	/* Optional: takes the body of a successful response piece by piece, starting with an empty piece
	 * when the headers are in. An error ends the call. */
	int (*data)(struct kube_call *call, const char *bytes, size_t size);
	/* Belongs to the client; NULL when the call is not under way. */
	struct kube_transfer *transfer;
};

/* Takes `config`, also when it fails. With a NULL `loop` the client makes its own. Connects to nothing yet.
 */
int kube_client_new(struct loop *loop, struct kube_config *config, struct kube_client **client);
/* Cancels the calls that are under way. */
void kube_client_free(struct kube_client *client);
DEFINE_CLEANUP(struct kube_client, kube_client_free)

struct loop *kube_client_loop(const struct kube_client *client);
const struct kube_config *kube_client_config(const struct kube_client *client);
/* In place of KUBE_TIMEOUT_MS. */
void kube_client_set_timeout(struct kube_client *client, int64_t timeout_ms);

/* Never blocks. Past 32 at once, requests wait their turn, and their time starts when it comes. */
int kube_call_start(struct kube_client *client, struct kube_call *call, const struct kube_request *request);
/* Does nothing to a call that is not under way. */
void kube_call_cancel(struct kube_call *call);
