/* Calls to AWS on the event loop, one at a time. It signs in when it must, and tries a throttled call again.
 */
#pragma once

#include "base/json.h"
#include "base/loop.h"
#include "control/aws_request.h"

struct aws_client;

struct aws_listener {
	/* Called once for each call, from the loop; it may start the next. Errors are those of
	 * aws_transfer_result, or -EPERM without credentials. */
	void (*answered)(struct aws_listener *listener, int result, const json_t *answer);
};

/* `region` and the listener must outlive the client. */
int aws_client_new(struct loop *loop, const char *region, struct aws_listener *listener,
		   struct aws_client **client);
/* Cancels a call that is under way. */
void aws_client_free(struct aws_client *client);
DEFINE_CLEANUP(struct aws_client, aws_client_free)

/* Takes what `request` holds. */
void aws_client_call(struct aws_client *client, struct aws_request *request);
/* Closes the connection. Only between calls. */
void aws_client_rest(struct aws_client *client);
