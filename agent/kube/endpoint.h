/* How libcurl reaches the server that a config names. */
#pragma once

#include <curl/curl.h>

#include "kube/config.h"
#include "kube/request.h"

/* Zeroed, it is empty. */
struct kube_endpoint {
	const struct kube_config *config;
	char *url, *proxy;
	/* With tls-server-name, `url` holds that name, and these two the real host. */
	char *host_header;
	struct curl_slist *connect_to;
	bool loopback;
};

int kube_endpoint_init(struct kube_endpoint *endpoint, const struct kube_config *config);
void kube_endpoint_done(struct kube_endpoint *endpoint);

/* Sets all but credentials, callbacks and the time limit. `headers` must outlive the handle, and be freed
 * even after a failure. */
int kube_endpoint_apply(const struct kube_endpoint *endpoint, const struct kube_request *request, CURL *easy,
			struct curl_slist **headers);

/* Appends `start` and `rest` as one line, unless it has a line break in it. */
int kube_add_header(struct curl_slist **headers, const char *start, const char *rest);
