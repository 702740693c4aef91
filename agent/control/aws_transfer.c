#include "control/aws_transfer.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/list.h"
#include "base/text.h"
#include "base/words.h"
#include "control/aws_xml.h"
#include "kube/endpoint.h"

enum { CONNECT_SECONDS = 10, TRANSFER_SECONDS = 60, JSON_LIMIT = 1 << 20, XML_LIMIT = 64 << 20 };
enum { STATUS_OK = 200, STATUS_NOT_FOUND = 404, STATUS_THROTTLED = 429, STATUS_SERVER_FAULT = 500 };

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
	struct aws_transfer *transfer = context;

	(void)one;
	if ((transfer->received += size) > XML_LIMIT) {
		TEXT_COPY(transfer->body_fault, "the answer is too large");
		return 0;
	}
	/* A body that cannot be read is still received, since the status says more about it. */
	if (!*transfer->body_fault &&
	    (transfer->xml ? aws_xml_feed(transfer->xml, bytes, size)
			   : kube_buffer_append(&transfer->body, bytes, size, JSON_LIMIT)) < 0)
		TEXT_COPY(transfer->body_fault, error_message());
	return size;
}

static int check_options(CURLcode code)
{
	return code ? error_set(-EINVAL, "libcurl: %s", curl_easy_strerror(code)) : 0;
}

static int prepare_url(struct aws_transfer *transfer, const struct aws_request *request, const char *url)
{
	CURL *easy = transfer->easy = curl_easy_init();
	const char *authorities = environment_value("AWS_CA_BUNDLE");

	transfer->request = request;
	if (!easy)
		return error_no_memory();
	if (request->xml_fields) {
		TRY(aws_xml_new(request->xml_fields, &transfer->xml));
		TRY(kube_add_header(&transfer->headers,
				    "Content-Type: ", "application/x-www-form-urlencoded; charset=utf-8"));
		TRY(check_options(curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->text)));
	}
	if (authorities) {
		TRY(check_options(curl_easy_setopt(easy, CURLOPT_CAINFO, authorities)));
		/* Or the system's would be trusted beside them. */
		curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	}
	curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)TRANSFER_SECONDS);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	/* Or giving up on a name lookup would block the loop. */
	curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_fault);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	return check_options(curl_easy_setopt(easy, CURLOPT_URL, url)
				     ?: curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip")
				     ?: curl_easy_setopt(easy, CURLOPT_USERAGENT, "podfence/" PODFENCE_VERSION));
}

static int prepare_service(struct aws_transfer *transfer, const struct aws_request *request,
			   const char *region)
{
	CLEANUP(free) char *endpoint = aws_endpoint_url(request->service, region);
	CLEANUP(free)
	char *url =
		endpoint ? text_format("%s%s", endpoint, request->xml_fields ? "/" : request->text) : NULL;

	return url ? prepare_url(transfer, request, url) : error_no_memory();
}

int aws_transfer_prepare(struct aws_transfer *transfer, const struct aws_request *request, const char *region,
			 const struct aws_credentials *credentials)
{
	CLEANUP(free)
	char *scope = text_format("aws:amz:%s:%s", aws_endpoint_signing_region(request->service, region),
				  aws_service_name(request->service));

	if (!scope)
		return error_no_memory();
	/* libcurl signs this header, but does not add it. */
	if (credentials->token)
		TRY(kube_add_header(&transfer->headers, "X-Amz-Security-Token: ", credentials->token));
	TRY(prepare_service(transfer, request, region));
	return check_options(curl_easy_setopt(transfer->easy, CURLOPT_AWS_SIGV4, scope)
				     ?: curl_easy_setopt(transfer->easy, CURLOPT_USERNAME, credentials->key_id)
				     ?: curl_easy_setopt(transfer->easy, CURLOPT_PASSWORD, credentials->secret));
}

int aws_transfer_prepare_sign_in(struct aws_transfer *transfer, const struct aws_sign_in *sign_in,
				 const char *region)
{
	if (!sign_in->url)
		return prepare_service(transfer, &sign_in->request, region);
	if (sign_in->authorization)
		TRY(kube_add_header(&transfer->headers, "Authorization: ", sign_in->authorization));
	TRY(prepare_url(transfer, &sign_in->request, sign_in->url));
	/* The agent is on this node, and its token is not for a proxy's eyes. */
	return check_options(curl_easy_setopt(transfer->easy, CURLOPT_NOPROXY, "*"));
}

static int read_body(struct aws_transfer *transfer, json_t **body)
{
	if (*transfer->body_fault)
		return error_set(-EINVAL, "%s", transfer->body_fault);
	if (transfer->xml)
		return aws_xml_finish(transfer->xml, body);
	*body = json_loadb(transfer->body.bytes ?: "", transfer->body.size, 0, NULL);
	return json_is_object(*body) ? 0 : error_set(-EINVAL, "the answer is not a JSON object");
}

static int explain_refusal(long status, const json_t *body)
{
	const char *code = aws_xml_first(body, "Error/Code");
	const char *message = aws_xml_first(body, "Error/Message") ?: JSON_TEXT(body, "message") ?: JSON_TEXT(body, "Message");

	error_write("%s%s%s (HTTP %ld)", code ?: "", code ? ": " : "", message ?: "refused", status);
	if (status == STATUS_THROTTLED || status >= STATUS_SERVER_FAULT ||
	    IS_ONE_OF(code, "Throttling", "ThrottlingException", "RequestLimitExceeded", "RequestThrottled",
		      "IDPCommunicationError"))
		return -EBUSY;
	/* A proxy's 404 must not pass for a node group that has gone. */
	return status == STATUS_NOT_FOUND && message ? -ENOENT : -EACCES;
}

int aws_transfer_result(struct aws_transfer *transfer, CURLcode code, json_t **answer)
{
	CLEANUP(json_decref) json_t *body = NULL;
	long status = 0;

	if (code != CURLE_OK && code != CURLE_WRITE_ERROR)
		return error_set(-ECONNABORTED, "%s",
				 *transfer->curl_fault ? transfer->curl_fault : curl_easy_strerror(code));

	const int readable = read_body(transfer, &body);

	curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
	if (status != STATUS_OK)
		return explain_refusal(status, body);
	TRY(readable);
	/* Any other document has none of the fields, and would read as an empty list. */
	if (transfer->xml &&
	    !text_equal(text_after(JSON_TEXT_OR_EMPTY(body, "root"), transfer->request->action), "Response"))
		return error_set(-EINVAL, "the answer is not a %sResponse", transfer->request->action);
	*answer = TAKE(body);
	return 0;
}

int64_t aws_transfer_retry_after_ms(const struct aws_transfer *transfer)
{
	curl_off_t seconds = 0;

	curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
	return MIN(MAX(seconds, 0), INT32_MAX) * MS_PER_SECOND;
}

void aws_transfer_done(struct aws_transfer *transfer)
{
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->headers);
	aws_xml_free(transfer->xml);
	kube_buffer_done(&transfer->body);
	*transfer = (struct aws_transfer){0};
}
