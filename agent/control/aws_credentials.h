/* The controller's own identity in AWS: keys in the environment, IRSA or Pod Identity, in the SDKs' order.
 * The metadata service is never asked. Nothing here sends a request. */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "control/aws_request.h"

/* Zeroed, there are none. */
struct aws_credentials {
	/* `token` may be NULL. */
	char *key_id, *secret, *token;
	/* On the wall clock. */
	int64_t expires_ms;
};

/* The request that fetches credentials. Zeroed, it is empty. */
struct aws_sign_in {
	struct aws_request request;
	/* Pod Identity's agent, in place of the service's endpoint, and its Authorization header. Else NULL.
	 */
	const char *url;
	char *authorization;
};

/* Returns 0 when the credentials are good to use, or 1 with the request that renews them. */
int aws_credentials_prepare(struct aws_credentials *credentials, struct aws_sign_in *sign_in);
int aws_credentials_accept(struct aws_credentials *credentials, const struct aws_sign_in *sign_in,
			   const json_t *answer);
void aws_credentials_done(struct aws_credentials *credentials);
void aws_sign_in_done(struct aws_sign_in *sign_in);
