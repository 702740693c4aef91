#include "kube/request.h"

#include <curl/curl.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "kube/framing.h"

void kube_response_done(struct kube_response *response)
{
	free(response->body);
	*response = (struct kube_response){0};
}

int kube_response_json(const struct kube_response *response, json_t **object)
{
	if (!response->body)
		return error_set(-EBADMSG, "the answer is empty");
	return kube_frame_parse(response->body, response->size, object);
}

int kube_status_error(int code, const json_t *status)
{
	static const struct {
		int code, error;
	} errors[] = {{400, -EINVAL}, {401, -EPERM},  {403, -EACCES}, {404, -ENOENT},
		      {409, -EEXIST}, {410, -ESTALE}, {422, -EINVAL}, {429, -EBUSY}};
	/* It can quote a tenant's names, or come from a tenant's webhook. */
	CLEANUP(free) char *message = text_printable(JSON_TEXT_OR_EMPTY(status, "message"));

	error_write("%s (HTTP %d)", message && *message ? message : "the server refused", code);
	EACH (known, errors)
		if (known->code == code)
			return known->error;
	return -EIO;
}

char *kube_escape(const char *text)
{
	char *escaped = curl_easy_escape(NULL, text, 0);
	char *copy = escaped ? strdup(escaped) : NULL;

	curl_free(escaped);
	return copy;
}
