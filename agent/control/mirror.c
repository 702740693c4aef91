#include "control/mirror.h"

#include "base/log.h"
#include "base/text.h"

static void replace(struct kube_watch_listener *listener, json_t *object)
{
	struct mirror *mirror = CONTAINER_OF(listener, struct mirror, listener);

	json_decref(TAKE_AND_SET(mirror->object, json_incref(object)));
	mirror->changed(mirror);
}

static int on_put(struct kube_watch_listener *listener, const char *key, json_t *object)
{
	(void)key;
	replace(listener, object);
	return 0;
}

static void on_removed(struct kube_watch_listener *listener, const char *key)
{
	(void)key;
	replace(listener, NULL);
}

void mirror_log_state(const char *path, bool synced, bool *failing)
{
	if (TAKE_AND_SET(*failing, !synced) == !synced)
		return;
	if (synced)
		log_info("watching again", "path", path);
	else
		log_warn("cannot watch", "path", path, "error", error_message());
}

static void on_state(struct kube_watch_listener *listener, bool synced)
{
	struct mirror *mirror = CONTAINER_OF(listener, struct mirror, listener);

	mirror_log_state(mirror->path, synced, &mirror->failing);
	if (synced)
		mirror->changed(mirror);
}

int mirror_start(struct mirror *mirror, struct kube_client *client, const char *api, const char *namespace,
		 const char *resource, const char *name)
{
	mirror->listener = (struct kube_watch_listener){on_put, on_removed, on_state};
	mirror->collection = namespace ? text_format("%s/namespaces/%s/%s", api, namespace, resource)
				       : text_format("%s/%s", api, resource);
	mirror->selector = text_format("metadata.name=%s", name);
	if (!mirror->collection || !mirror->selector ||
	    !(mirror->path = text_format("%s/%s", mirror->collection, name)))
		return error_no_memory();
	return kube_watch_new(
		client, &(struct kube_query){.path = mirror->collection, .field_selector = mirror->selector},
		&mirror->listener, &mirror->watch);
}

bool mirror_is_known(const struct mirror *mirror)
{
	return mirror->object || (mirror->watch && kube_watch_state(mirror->watch).listed);
}

void mirror_done(struct mirror *mirror)
{
	kube_watch_free(mirror->watch);
	json_decref(mirror->object);
	free(mirror->path);
	free(mirror->collection);
	free(mirror->selector);
}
