/* For commands: requests that run the client's loop until they end. Not for use in a callback of that loop.
 * If something else quits the loop, such as a signal, they give -EINTR. */
#pragma once

#include "kube/client.h"

/* `response` starts zeroed, and needs kube_response_done even after a failure. */
int kube_send(struct kube_client *client, const struct kube_request *request, struct kube_response *response);
/* The same for an answer in JSON. `object` may be NULL. */
int kube_send_json(struct kube_client *client, const struct kube_request *request, json_t **object);
int kube_get(struct kube_client *client, const char *path, json_t **object);
