/* One exchange with the API server, as data. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/json.h"

#define KUBE_MERGE_PATCH "application/merge-patch+json"
#define KUBE_STRATEGIC_PATCH "application/strategic-merge-patch+json"
#define KUBE_JSON_PATCH "application/json-patch+json"
#define KUBE_APPLY_PATCH "application/apply-patch+yaml"

enum { KUBE_TIMEOUT_MS = 30000, KUBE_RESPONSE_LIMIT = 64 << 20 };

/* Only `path` is required. All of it is copied when the request starts. */
struct kube_request {
	/* "GET" unless set. */
	const char *method;
	/* With its query, already escaped: "/api/v1/nodes?limit=1". See kube_escape. */
	const char *path;
	/* The body: JSON, or else raw bytes. */
	const json_t *json;
	const char *body;
	size_t body_size;
	/* Both are JSON unless set. Logs and the pod proxy want `accept` to admit any type. */
	const char *content_type, *accept;
	/* More lines such as "X-Name: value", ended by NULL. */
	const char *const *headers;
	/* From when it is sent to its last byte; the client's own unless set. */
	int64_t timeout_ms;
	/* Of the response's body, unless that is streamed; KUBE_RESPONSE_LIMIT unless set. */
	size_t size_limit;
	/* Report a 429, or a 5xx with Retry-After. Otherwise it is sent again when the server says, ten
	 * times at most. */
	bool no_retry;
	/* Ask for gzip, unless the server is on this machine or the kubeconfig says not to. */
	bool compress;
};

struct kube_response {
	/* 0 when no answer came. */
	int status;
	/* Ends in a NUL besides its `size` bytes. May be taken with TAKE. */
	char *body;
	size_t size;
	/* 0 without a Retry-After header. */
	int64_t retry_after_ms;
};

void kube_response_done(struct kube_response *response);
/* Parses the body, which must be a JSON object. */
int kube_response_json(const struct kube_response *response, json_t **object);

/* Sets the message for a failure, from the Status object if there is one, and returns its error:
 *   400, 422 -EINVAL    401 -EPERM    403 -EACCES    404 -ENOENT
 *   409 -EEXIST         410 -ESTALE   429 -EBUSY     any other -EIO */
int kube_status_error(int code, const json_t *status);

/* Percent-encodes a path segment or a query value. A new string, or NULL when memory runs out. */
char *kube_escape(const char *text);
