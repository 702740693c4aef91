/* libcurl's multi interface, driven by our event loop. */
#pragma once

#include <curl/curl.h>

#include "base/loop.h"

/* Set `finished` and zero the rest. */
struct kube_multi {
	/* The handle is still added. */
	void (*finished)(CURL *easy, CURLcode code);
	struct loop *loop;
	CURLM *curl;
	struct loop_timer timer;
	struct kube_socket *sockets;
};

int kube_multi_init(struct kube_multi *multi, struct loop *loop);
/* Remove every handle first. */
void kube_multi_done(struct kube_multi *multi);
