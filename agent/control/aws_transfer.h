/* One HTTP exchange with AWS: a libcurl handle that is ready to be added, and the answer that it collects. */
#pragma once

#include <curl/curl.h>

#include "control/aws_credentials.h"
#include "kube/buffer.h"

/* Zeroed, it is empty. It must not move once it is prepared. */
struct aws_transfer {
	CURL *easy;
	const struct aws_request *request;
	struct curl_slist *headers;
	/* An answer in XML goes to the first, and one in JSON to the second. */
	struct aws_xml *xml;
	struct kube_buffer body;
	size_t received;
	/* Why the body cannot be read, and libcurl's own reason for a failure. */
	char body_fault[CURL_ERROR_SIZE], curl_fault[CURL_ERROR_SIZE];
};

/* The request, or the sign-in, must outlive the transfer. */
int aws_transfer_prepare(struct aws_transfer *transfer, const struct aws_request *request, const char *region,
			 const struct aws_credentials *credentials);
int aws_transfer_prepare_sign_in(struct aws_transfer *transfer, const struct aws_sign_in *sign_in,
				 const char *region);

/* Gives the JSON, or what was picked from the XML. Fails with -EBUSY (throttled, or a fault on AWS's side),
 * -ENOENT (no such resource), -EACCES (any other refusal), -ECONNABORTED (no answer) or -EINVAL (not AWS's).
 */
int aws_transfer_result(struct aws_transfer *transfer, CURLcode code, json_t **answer);
/* What the answer's Retry-After asks for, or 0. */
int64_t aws_transfer_retry_after_ms(const struct aws_transfer *transfer);
void aws_transfer_done(struct aws_transfer *transfer);
