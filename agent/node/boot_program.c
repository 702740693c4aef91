#include "node/boot_program.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/file.h"
#include "base/file_replace.h"
#include "base/list.h"
#include "base/text.h"

enum { PART_SIZE_LIMIT = 256 * 1024 * 1024 };

/* The strings belong to the loader. */
struct part {
	const char *source, *name;
};

struct parts LIST_OF(struct part);

static int add_part(struct dl_phdr_info *object, size_t size, void *context)
{
	const char *slash = strrchr(object->dlpi_name, '/');
	struct part *part;

	(void)size;
	/* The kernel's vDSO has a name but no file; the program itself has no name. */
	if (*object->dlpi_name && !slash)
		return 0;
	if (!(part = LIST_ADD((struct parts *)context)))
		return error_no_memory();
	if (!slash)
		*part = (struct part){"/proc/self/exe", BOOT_PROGRAM_BINARY};
	else if (object->dlpi_addr == getauxval(AT_BASE))
		*part = (struct part){object->dlpi_name, BOOT_PROGRAM_LOADER};
	else
		*part = (struct part){object->dlpi_name, slash + 1};
	return 0;
}

static void parts_done(struct parts *parts)
{
	LIST_DONE(parts);
}

static int is_installed(const struct part *part, const char *directory)
{
	CLEANUP(free) char *path = NULL, *wanted = NULL, *present = NULL;
	size_t wanted_size, present_size;

	TRY(file_path(directory, part->name, &path));
	TRY(file_read(part->source, PART_SIZE_LIMIT, &wanted, &wanted_size));
	return file_read(path, PART_SIZE_LIMIT, &present, &present_size) == 0 &&
	       present_size == wanted_size && memcmp(present, wanted, wanted_size) == 0;
}

static int copy_and_swap(const struct parts *parts, const char *draft, const char *directory)
{
	TRY(file_make_directories(draft));
	LIST_EACH (part, parts) {
		CLEANUP(free) char *bytes = NULL;
		size_t size;

		TRY(file_read(part->source, PART_SIZE_LIMIT, &bytes, &size));
		TRY(file_replace(draft, part->name, bytes, size, 0755));
	}
	if (renameat2(AT_FDCWD, draft, AT_FDCWD, directory, RENAME_EXCHANGE) < 0 &&
	    rename(draft, directory) < 0)
		return error_errno("cannot replace %s", directory);
	return 0;
}

int boot_program_install(const char *directory)
{
	CLEANUP_DONE(parts_done) struct parts parts = {0};
	CLEANUP(free) char *draft = text_format("%s.new", directory);
	bool current = true;

	if (!draft)
		return error_no_memory();
	if (!getauxval(AT_BASE))
		return error_set(-ENOEXEC, "the unit's own copy of podfence cannot install itself");
	TRY(dl_iterate_phdr(add_part, &parts));
	LIST_EACH (part, &parts)
		current = current && TRY(is_installed(part, directory));
	TRY(file_remove_tree(draft));
	if (current)
		return 0;

	const int code = copy_and_swap(&parts, draft, directory);

	/* By now it is the old program, or part of the new one. */
	TRY(file_remove_tree(draft));
	return code;
}
