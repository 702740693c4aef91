#include "kube/source_tree.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "base/words.h"
#include "kube/manifest.h"

enum { FIELDS_TEXT_SIZE = 256, BASE_DEPTH_LIMIT = 64 };

struct kustomizing {
	struct manifest_listener listener;
	struct source_tree *tree;
	struct source_file *file;
};

/* `found` is NULL for what is not part of the input. */
static int find_relative(const struct kustomizing *work, const char *name, struct source_file **found)
{
	const char *path = work->file->path;
	CLEANUP(free) char *joined = text_format("%.*s%s", (int)(path_last_name(path) - path), path, name);

	if (!joined)
		return error_no_memory();
	*found = source_tree_find(work->tree, joined);
	if (*found && (*found)->role == SOURCE_FOLDER)
		*found = (*found)->kustomization;
	return 0;
}

static int take_in(const struct kustomizing *work, struct source_file *file)
{
	TRY(LIST_PUSH(&work->file->resources, file));
	file->is_base = true;
	return 0;
}

static int read_resources(const struct kustomizing *work, const json_t *list,
			  struct unexamined_subject subject)
{
	const json_t *item;
	size_t index;

	json_array_foreach (list, index, item) {
		const char *name = json_string_value(item) ?: "";
		struct source_file *file;

		TRY(find_relative(work, name, &file));
		TRY(file ? take_in(work, file)
			 : unexamined_add(&work->tree->source->audit->unexamined, subject,
					  "its resource %s is not part of the input", name));
	}
	return 0;
}

static int read_patches(const struct kustomizing *work, const json_t *list)
{
	const json_t *item;
	size_t index;

	json_array_foreach (list, index, item) {
		const char *name = json_string_value(item) ?: JSON_TEXT(item, "path");
		struct source_file *file = NULL;

		if (name)
			TRY(find_relative(work, name, &file));
		if (!file || (file->role != SOURCE_MANIFEST && file->role != SOURCE_PATCH))
			continue;
		file->role = SOURCE_PATCH;
		TRY(take_in(work, file));
	}
	return 0;
}

static int read_kustomization(struct manifest_listener *listener, json_t *json, size_t line)
{
	const struct kustomizing *work = CONTAINER_OF(listener, struct kustomizing, listener);
	const struct unexamined_subject subject = {.kind = "Kustomization",
						   .origin = {work->file->path, line}};
	const char *namespace = JSON_TEXT_OR_EMPTY(json, "namespace"), *key;
	char unapplied[FIELDS_TEXT_SIZE] = "";
	const json_t *value;

	/* Flux's objects go by the same file name. */
	if (!text_after(JSON_TEXT(json, "apiVersion") ?: "kustomize.config.k8s.io/",
			"kustomize.config.k8s.io/")) {
		work->file->role = SOURCE_MANIFEST;
		return 0;
	}
	if (*namespace && !(work->file->namespace = arena_copy(&work->tree->source->names, namespace)))
		return error_no_memory();
	json_object_foreach (json, key, value) {
		const size_t used = strlen(unapplied);

		if (IS_ONE_OF(key, "patches", "patchesStrategicMerge"))
			TRY(read_patches(work, value));
		if (IS_ONE_OF(key, "resources", "bases", "components"))
			TRY(read_resources(work, value, subject));
		else if (IS_ONE_OF(key, "patches", "patchesStrategicMerge", "patchesJson6902", "namePrefix",
				   "nameSuffix", "labels", "commonLabels", "commonAnnotations",
				   "replacements", "vars", "transformers", "generators", "helmCharts",
				   "configMapGenerator"))
			snprintf(unapplied + used, sizeof(unapplied) - used, "%s%s", used ? ", " : "", key);
	}
	if (!*unapplied)
		return 0;
	return unexamined_add(&work->tree->source->audit->unexamined, subject,
			      "not applied: %s; audit the output of \"kubectl kustomize\" to see the result",
			      unapplied);
}

static int record_fault(struct manifest_listener *listener, size_t line)
{
	const struct kustomizing *work = CONTAINER_OF(listener, struct kustomizing, listener);

	return source_tree_fault(work->tree, (struct origin){work->file->path, line});
}

/* An overlay's namespace overrides its base's. A file gets each namespace once, which also ends any circle.
 */
static int place(const struct source_tree *tree, struct source_file *file, const char *outer, size_t depth)
{
	const char *namespace = !*outer && file->namespace ? file->namespace : outer;

	if (json_object_get(file->namespaces, namespace))
		return 0;
	if (depth > BASE_DEPTH_LIMIT) {
		error_write("more than the limit of %d bases deep", BASE_DEPTH_LIMIT);
		return source_tree_fault(tree, (struct origin){file->path, 0});
	}
	file->namespaces = file->namespaces ?: json_object();
	if (json_object_set_new(file->namespaces, namespace, json_true()) < 0)
		return error_no_memory();
	LIST_EACH (resource, &file->resources)
		TRY(place(tree, *resource, namespace, depth + 1));
	return 0;
}

int source_tree_kustomize(struct source_tree *tree)
{
	LIST_EACH (file, &tree->files) {
		struct kustomizing work = {{read_kustomization, record_fault}, tree, *file};
		CLEANUP(free) char *text = NULL;
		size_t size;

		if ((*file)->role == SOURCE_KUSTOMIZATION && TRY(source_tree_load(tree, *file, &text, &size)))
			TRY(manifest_read(text, size, &work.listener));
	}
	LIST_EACH (file, &tree->files)
		if ((*file)->role == SOURCE_KUSTOMIZATION && !(*file)->is_base)
			TRY(place(tree, *file, "", 0));
	return 0;
}
