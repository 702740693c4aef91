#include "kube/source_tree.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/words.h"

enum { IDENTITY_SIZE = 40 };

struct place {
	struct source_file *folder;
	size_t depth;
	bool in_templates;
};

static int add_path(struct source_tree *tree, const char *path, struct place place);

int source_tree_fault(const struct source_tree *tree, struct origin origin)
{
	return unexamined_add(&tree->source->audit->unexamined,
			      (struct unexamined_subject){.origin = origin, .is_error = true}, "%s",
			      error_message());
}

static int refuse(const struct source_tree *tree, const char *path, const char *reason)
{
	error_write("%s", reason);
	return source_tree_fault(tree, (struct origin){path, 0});
}

static const char *identify(const struct stat *status, char identity[IDENTITY_SIZE])
{
	snprintf(identity, IDENTITY_SIZE, "%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
	return identity;
}

struct source_file *source_tree_find(const struct source_tree *tree, const char *path)
{
	char identity[IDENTITY_SIZE];
	struct stat status;

	return stat(path, &status) < 0
		       ? NULL
		       : MAP_FIND(&tree->by_identity, identify(&status, identity), struct source_file, entry);
}

/* Leaves `result` NULL for a file that is there already. */
static int add_file(struct source_tree *tree, const char *path, const char *identity, enum source_role role,
		    struct source_file **result)
{
	struct arena *names = &tree->source->names;

	if (map_find(&tree->by_identity, identity))
		return 0;

	struct source_file *file = ARENA_NEW(names, struct source_file);
	const char *key = arena_copy(names, identity);
	struct source_file **slot =
		file && key && (file->path = arena_copy(names, path)) ? LIST_ADD(&tree->files) : NULL;

	if (!slot)
		return error_no_memory();
	file->role = role;
	*result = *slot = file;
	return map_add(&tree->by_identity, &file->entry, key);
}

static bool is_kustomization(const char *path)
{
	return IS_ONE_OF(path_last_name(path), "kustomization.yaml", "kustomization.yml", "Kustomization");
}

static bool is_manifest(const char *path)
{
	const char *dot = strrchr(path, '.') ?: "";

	return !strcasecmp(dot, ".yaml") || !strcasecmp(dot, ".yml") || !strcasecmp(dot, ".json") ||
	       is_kustomization(path);
}

static bool is_chart_templates(const char *path)
{
	CLEANUP(free)
	char *chart = text_ends_with(path, "templates") || text_ends_with(path, "templates/")
			      ? text_format("%s/../Chart.yaml", path)
			      : NULL;

	return chart && access(chart, F_OK) == 0;
}

static int add_folder(struct source_tree *tree, const char *path, struct place place)
{
	CLEANUP(closedir) DIR *folder = opendir(path);
	CLEANUP_DONE(strings_done) struct strings names = {0};

	if (!folder)
		return refuse(tree, path, strerror(errno));
	if (++place.depth > SOURCE_FOLDER_DEPTH_LIMIT) {
		error_write("nested deeper than the limit of %d folders", SOURCE_FOLDER_DEPTH_LIMIT);
		return source_tree_fault(tree, (struct origin){path, 0});
	}
	place.in_templates |= is_chart_templates(path);
	for (const struct dirent *entry; (entry = file_next_entry(folder));)
		if (!text_equal(entry->d_name, ".git") &&
		    (entry->d_type != DT_REG || is_manifest(entry->d_name)))
			TRY(strings_add(&names, entry->d_name));
	strings_sort(&names);
	LIST_EACH (name, &names) {
		CLEANUP(free)
		char *child =
			text_equal(path, ".")
				? text_format("%s%s", **name == '-' ? "./" : "", *name)
				: text_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", *name);

		TRY(child ? add_path(tree, child, place) : error_no_memory());
	}
	return 0;
}

/* What the user names is read whatever it is called, and may be a pipe. */
static int add_path(struct source_tree *tree, const char *path, struct place place)
{
	const bool named = place.depth == 0;
	char identity[IDENTITY_SIZE];
	struct source_file *file = NULL;
	struct stat status, link;

	if (stat(path, &status) < 0)
		return named || is_manifest(path) || errno == EACCES ? refuse(tree, path, strerror(errno))
								     : 0;
	identify(&status, identity);
	if (S_ISDIR(status.st_mode)) {
		if (!named && lstat(path, &link) == 0 && S_ISLNK(link.st_mode))
			return strings_add(&tree->linked_folders, path);
		TRY(add_file(tree, path, identity, SOURCE_FOLDER, &file));
		place.folder = file;
		return file ? add_folder(tree, path, place) : 0;
	}
	if (!named && !is_manifest(path))
		return 0;
	if (!named && !S_ISREG(status.st_mode))
		return refuse(tree, path, "not a regular file");
	if (status.st_size > SOURCE_FILE_LIMIT) {
		error_write("larger than the limit of %d bytes", SOURCE_FILE_LIMIT);
		return source_tree_fault(tree, (struct origin){path, 0});
	}
	TRY(add_file(tree, path, identity,
		     place.in_templates       ? SOURCE_CHART_TEMPLATE
		     : is_kustomization(path) ? SOURCE_KUSTOMIZATION
					      : SOURCE_MANIFEST,
		     &file));
	if (file && place.folder && file->role == SOURCE_KUSTOMIZATION)
		place.folder->kustomization = file;
	return 0;
}

int source_tree_walk(struct source_tree *tree, const struct strings *paths)
{
	struct source_file *input;

	LIST_EACH (path, paths)
		TRY(text_equal(*path, "-") ? add_file(tree, "-", "-", SOURCE_MANIFEST, &input)
					   : add_path(tree, *path, (struct place){0}));
	/* As in kubectl, a link to a folder is not followed: it could lead anywhere, or in a circle. */
	LIST_EACH (path, &tree->linked_folders)
		if (!source_tree_find(tree, *path))
			TRY(unexamined_add(
				&tree->source->audit->unexamined,
				(struct unexamined_subject){.origin = {*path, 0}},
				"links to a folder outside the input; name it with -f to have it read"));
	return 0;
}

int source_tree_load(const struct source_tree *tree, const struct source_file *file, char **text,
		     size_t *size)
{
	const int result = text_equal(file->path, "-")
				   ? file_read_fd(STDIN_FILENO, "-", SOURCE_FILE_LIMIT, text, size)
				   : file_read(file->path, SOURCE_FILE_LIMIT, text, size);

	if (result >= 0)
		return 1;
	/* The path is recorded apart from the reason. */
	return result == -ENOMEM ? result
				 : refuse(tree, file->path,
					  text_after(text_after(error_message(), file->path) ?: "", ": ")
						  ?: strerror(-result));
}

void source_tree_done(struct source_tree *tree)
{
	LIST_EACH (file, &tree->files) {
		json_decref((*file)->namespaces);
		LIST_DONE(&(*file)->resources);
	}
	LIST_DONE(&tree->files);
	map_done(&tree->by_identity);
	strings_done(&tree->linked_folders);
}
