#include "guard/kubelet_names.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-."
#define UID_CHARACTERS NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SLICE ".slice"

/* Turns the systemd driver's name into the cgroupfs driver's: a slice repeats its parents' names before
 * its own, joined by "-", and so has "_" for the "-" in its own. */
static const char *plain_name(const char *name, char plain[NAME_MAX + 1])
{
	if (!text_ends_with(name, SLICE) || strlen(name) > NAME_MAX)
		return name;

	const char *dash = strrchr(name, '-'), *own = dash ? dash + 1 : name;

	text_copy(plain, strlen(own) - strlen(SLICE) + 1, own);
	for (char *underscore = plain; (underscore = strchr(underscore, '_'));)
		*underscore = '-';
	return plain;
}

bool kubelet_name_is_kubepods(const char *name)
{
	char plain[NAME_MAX + 1];

	return text_equal(plain_name(name, plain), "kubepods");
}

bool kubelet_name_is_tier(const char *name)
{
	char plain[NAME_MAX + 1];

	name = plain_name(name, plain);
	return text_equal(name, "burstable") || text_equal(name, "besteffort");
}

/* Returns what follows the field and its `end`, or NULL. */
static const char *take_field(const char *text, const char *characters, char end, char *field, size_t size)
{
	const size_t length = text ? strspn(text, characters) : 0;

	if (length == 0 || length >= size || text[length] != end)
		return NULL;
	memset(field, 0, size);
	memcpy(field, text, length);
	return text + length + (end != '\0');
}

bool kubelet_name_parse_cgroup(const char *name, char uid[POD_UID_SIZE])
{
	char plain[NAME_MAX + 1];

	return take_field(text_after(plain_name(name, plain), "pod"), UID_CHARACTERS, '\0', uid,
			  POD_UID_SIZE);
}

bool kubelet_name_parse_logs(const char *name, struct pod_identity *result)
{
	struct pod_identity identity = {0};

	name = take_field(name, NAME_CHARACTERS, '_', identity.namespace, sizeof(identity.namespace));
	name = take_field(name, NAME_CHARACTERS, '_', identity.name, sizeof(identity.name));
	if (!take_field(name, UID_CHARACTERS, '\0', identity.uid, sizeof(identity.uid)))
		return false;
	*result = identity;
	return true;
}
