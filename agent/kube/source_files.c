#include "kube/source.h"

#include <string.h>

#include "base/text.h"
#include "kube/manifest.h"
#include "kube/source_tree.h"

enum { GROUP_SIZE = 256 };

struct file_reading {
	struct manifest_listener listener;
	const struct source_tree *tree;
	const struct source_file *file;
	bool has_braces, has_objects, has_faults;
	/* Of the first document that is no object; else 0. */
	size_t stray_line;
};

static int record_fault(struct manifest_listener *listener, size_t line)
{
	struct file_reading *reading = CONTAINER_OF(listener, struct file_reading, listener);

	reading->has_faults = true;
	if (reading->has_braces)
		error_write("%s; if this is a template, audit what it renders", error_message());
	return source_tree_fault(reading->tree, (struct origin){reading->file->path, line});
}

/* As kustomize does, which also renames a Namespace. */
static int move_to(json_t *json, const char *kind, const char *namespace)
{
	json_t *metadata = JSON_AT(json, "metadata");

	if (!*namespace || !json_is_object(metadata))
		return 0;
	return json_object_set_new(metadata, text_equal(kind, "Namespace") ? "name" : "namespace",
				   json_string(namespace)) < 0
		       ? error_no_memory()
		       : 0;
}

static int read_object(struct file_reading *reading, json_t *json, size_t line)
{
	json_t *namespaces = reading->file->namespaces;
	const json_t *unused;
	const char *namespace;
	const char *version = JSON_TEXT(json, "apiVersion"), *slash = strchr(version, '/');
	char group[GROUP_SIZE];
	const struct object object = {
		.group = group,
		.kind = JSON_TEXT(json, "kind"),
		.json = json,
		.origin = {reading->file->path, line},
		.is_patch = reading->file->role == SOURCE_PATCH,
	};

	snprintf(group, sizeof(group), "%.*s", slash ? (int)(slash - version) : 0, version);
	/* Such as a ClusterRole: it is one object, however many overlays take it in. */
	if (text_after(object.kind, "Cluster"))
		return source_deliver(reading->tree->source, object);
	/* Before any move changes it. */
	if (!namespaces || json_object_get(namespaces, ""))
		TRY(source_deliver(reading->tree->source, object));
	json_object_foreach (namespaces, namespace, unused) {
		if (!*namespace)
			continue;
		TRY(move_to(json, object.kind, namespace));
		TRY(source_deliver(reading->tree->source, object));
	}
	return 0;
}

static int read_document(struct manifest_listener *listener, json_t *json, size_t line)
{
	struct file_reading *reading = CONTAINER_OF(listener, struct file_reading, listener);
	const json_t *items = json_is_array(json) ? json : JSON_AT(json, "items");
	const char *kind = JSON_TEXT(json, "kind"), *version = JSON_TEXT(json, "apiVersion");
	json_t *item;
	size_t index;

	json_array_foreach (items, index, item) {
		TRY(manifest_inherit_kind(item, json));
		TRY(read_document(listener, item, line));
	}
	if (json_is_array(json) || (kind && items && text_ends_with(kind, "List")))
		return 0;
	if (kind && version) {
		reading->has_objects = true;
		return read_object(reading, json, line);
	}
	if ((kind || version) && JSON_AT(json, "metadata", "name")) {
		reading->has_faults = true;
		error_write("this object has no %s", kind ? "apiVersion" : "kind");
		return source_tree_fault(reading->tree, (struct origin){reading->file->path, line});
	}
	reading->stray_line = reading->stray_line ?: line;
	return 0;
}

/* One entry stands for all the templates of a chart, which the walk gives in a row. */
static int note_template(struct audit *audit, const char *path)
{
	const char *folder_end = strstr(path, "templates/");
	CLEANUP(free)
	char *folder =
		strndup(path, folder_end ? (size_t)(folder_end - path) + strlen("templates") : strlen(path));
	const struct unexamined_list *list = &audit->unexamined;

	if (!folder)
		return error_no_memory();
	if (list->count && text_equal(list->items[list->count - 1].file, folder))
		return 0;
	return unexamined_add(
		&audit->unexamined, (struct unexamined_subject){.origin = {folder, 0}},
		"a Helm chart's templates; audit the output of \"helm template\" to see the result");
}

static int read_file(const struct source_tree *tree, const struct source_file *file)
{
	struct file_reading reading = {.listener = {read_document, record_fault}, .tree = tree, .file = file};
	struct audit *audit = tree->source->audit;
	CLEANUP(free) char *text = NULL;
	size_t size;

	audit->files++;
	if (file->role == SOURCE_KUSTOMIZATION)
		return strings_add(&audit->passed_over, file->path);
	if (!TRY(source_tree_load(tree, file, &text, &size)))
		return 0;
	reading.has_braces = memmem(text, size, "{{", 2);
	if (file->role == SOURCE_CHART_TEMPLATE && reading.has_braces)
		return note_template(audit, file->path);
	TRY(manifest_read(text, size, &reading.listener));
	if (!reading.has_objects)
		return reading.has_faults ? 0 : strings_add(&audit->passed_over, file->path);
	if (!reading.stray_line)
		return 0;
	return unexamined_add(&audit->unexamined,
			      (struct unexamined_subject){.origin = {file->path, reading.stray_line}},
			      "this document is no Kubernetes object, though others in its file are");
}

int source_read_files(struct source *source, const struct strings *paths)
{
	CLEANUP_DONE(source_tree_done) struct source_tree tree = {.source = source};

	TRY(source_tree_walk(&tree, paths));
	TRY(source_tree_kustomize(&tree));
	LIST_EACH (file, &tree.files)
		if ((*file)->role != SOURCE_FOLDER)
			TRY(read_file(&tree, *file));
	return 0;
}
