#include "guard/policy_file.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

int policy_read_pinned(const struct maps *maps, struct policy **policy)
{
	CLEANUP(free) struct policy_record *record = malloc(sizeof(*record));

	if (!record)
		return error_no_memory();
	if (!MAPS_GET(maps, MAP_POLICY, ONLY_ENTRY, record) || !record->present)
		return error_set(-ENOENT, "no policy is pinned");
	return policy_parse("the pinned policy", record->text, record->size, policy);
}

static int pin(const struct maps *maps, const char *text, size_t size)
{
	CLEANUP(free) struct policy_record *record = calloc(1, sizeof(*record));

	if (!record)
		return error_no_memory();
	record->present = true;
	record->size = (uint32_t)size;
	memcpy(record->text, text, size);
	return MAPS_PUT(maps, MAP_POLICY, ONLY_ENTRY, record);
}

/* With a NULL path, the built-in policy. */
static int read_and_pin(const struct policy_file *file, const char *path, const struct maps *maps,
			struct policy **result)
{
	CLEANUP(policy_free) struct policy *policy = NULL;
	CLEANUP(free) char *text = NULL;
	struct destinations all;
	size_t size = 0;

	if (path)
		TRY(file_read(path, POLICY_SIZE_LIMIT, &text, &size));
	TRY(policy_parse(path ?: "the default policy", text ?: "", size, &policy));
	TRY_WITH(cloud_destinations(file->cloud, &policy->destinations, &all),
		 "%s: with the cloud's own destinations", path);
	TRY(pin(maps, text ?: "", size));
	*result = TAKE(policy);
	return 0;
}

static bool read_file(struct policy_file *file, const struct maps *maps, struct policy **policy)
{
	const bool good = read_and_pin(file, file->path, maps, policy) == 0;

	file->read = file->seen;
	file->improvised &= !good;
	file->fell_back &= !good;
	TEXT_COPY(file->error, good ? NULL : error_message());
	if (!good)
		log_error("the policy file is refused", "error", file->error);
	return good;
}

/* It follows links, so it sees the kubelet swap a ConfigMap's directory. A missing file is all zeros. */
static struct stat look(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 ? status : (struct stat){0};
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
	       a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

int policy_file_start(struct policy_file *file, const struct maps *maps, struct policy **policy)
{
	file->read = file->seen = look(file->path);
	if ((file->prefer_pinned && policy_read_pinned(maps, policy) == 0) || read_file(file, maps, policy) ||
	    policy_read_pinned(maps, policy) == 0)
		return 0;
	file->fell_back = file->fallback && read_and_pin(file, file->fallback, maps, policy) == 0;
	if (file->fell_back)
		return 0;
	/* Not pinned: it must not pass for a last good policy after a restart. */
	file->improvised = true;
	return policy_read(NULL, policy);
}

bool policy_file_poll(struct policy_file *file, const struct maps *maps, struct policy **policy)
{
	const struct stat before = TAKE_AND_SET(file->seen, look(file->path));

	/* A file caught half written could be a valid policy with exemptions missing. */
	return is_same(&before, &file->seen) && !is_same(&file->read, &file->seen) &&
	       read_file(file, maps, policy);
}
