/* What each request proves and checks: the token, the client certificate and the authority, as they are now.
 */
#pragma once

#include <curl/curl.h>

#include "base/loop.h"
#include "kube/config.h"

struct kube_credentials;

struct kube_credentials_listener {
	/* A plugin has run. When `result` is negative, error_message() says why. */
	void (*refreshed)(struct kube_credentials_listener *listener, int result);
};

int kube_credentials_new(struct loop *loop, const struct kube_config *config,
			 struct kube_credentials_listener *listener, struct kube_credentials **credentials);
void kube_credentials_free(struct kube_credentials *credentials);

/* 1 when they can be used; 0 when a plugin must run first, which this starts. */
int kube_credentials_prepare(struct kube_credentials *credentials);
/* Returns a number that tells these credentials from later ones. */
int kube_credentials_apply(struct kube_credentials *credentials, CURL *easy);
/* After a 401 to the credentials with that number: whether others may be had. */
bool kube_credentials_reject(struct kube_credentials *credentials, int generation);
