#include "fleet/api.h"

#include "base/text.h"

int api_get(struct kube_client *client, json_t **object, const char *format, ...)
{
	CLEANUP(free) char *path = TEXT_FORMAT_ARGUMENTS(format);

	return path ? kube_get(client, path, object) : error_no_memory();
}

int api_create(struct kube_client *client, json_t *object, json_t **created, const char *format, ...)
{
	CLEANUP(json_decref) json_t *body = object;
	CLEANUP(free) char *path = TEXT_FORMAT_ARGUMENTS(format);

	if (!path || !body)
		return error_no_memory();
	return kube_send_json(client, &(struct kube_request){.method = "POST", .path = path, .json = body},
			      created);
}

int api_delete(struct kube_client *client, const char *format, ...)
{
	CLEANUP(json_decref) json_t *options = json_pack("{ss}", "propagationPolicy", "Background");
	CLEANUP(free) char *path = TEXT_FORMAT_ARGUMENTS(format);

	if (!path || !options)
		return error_no_memory();

	const int status = kube_send_json(
		client, &(struct kube_request){.method = "DELETE", .path = path, .json = options}, NULL);

	return status == -ENOENT ? 0 : status;
}

int api_pause(struct kube_client *client, int64_t ms)
{
	TRY(loop_run_for(kube_client_loop(client), ms));
	return loop_was_signalled() ? error_set(-EINTR, "interrupted") : 0;
}
