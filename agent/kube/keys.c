#include "kube/keys.h"

#include <string.h>

#include "base/error.h"

int kube_keys_get(struct kube_keys *keys, const json_t *object, struct kube_key **result)
{
	const char *namespace = JSON_TEXT_OR_EMPTY(object, "metadata", "namespace");
	const char *name = JSON_TEXT_OR_EMPTY(object, "metadata", "name");
	const size_t size = strlen(namespace) + strlen(name) + sizeof("/");

	if (!*name)
		return error_set(-EBADMSG, "the answer has an object with no name");

	CLEANUP(free) struct kube_key *key = calloc(1, sizeof(*key) + size);

	if (!key)
		return error_no_memory();
	snprintf(key->text, size, "%s%s%s", namespace, *namespace ? "/" : "", name);

	struct kube_key *known = MAP_FIND(&keys->map, key->text, struct kube_key, entry);

	if (!known)
		TRY(map_add(&keys->map, &key->entry, key->text));
	*result = known ?: TAKE(key);
	return 0;
}

void kube_keys_remove(struct kube_keys *keys, struct kube_key *key)
{
	map_remove(&keys->map, &key->entry);
	free(key);
}

void kube_keys_done(struct kube_keys *keys)
{
	MAP_EACH (key, &keys->map, struct kube_key, entry)
		kube_keys_remove(keys, key);
	map_done(&keys->map);
}
