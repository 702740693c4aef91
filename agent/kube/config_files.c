#include "kube/config_files.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

enum { SIZE_LIMIT = 64 << 20 };

static void file_done(struct kubeconfig_file *file)
{
	json_decref(file->document);
	yaml_reader_free(file->reader);
	free(file->text);
	free(file->path);
}

int kubeconfig_files_add(struct kubeconfig_files *files, const char *path)
{
	CLEANUP_DONE(file_done) struct kubeconfig_file file = {.path = strdup(path)};
	size_t size;

	if (!file.path)
		return error_no_memory();
	TRY(file_read(path, SIZE_LIMIT, &file.text, &size));
	TRY(yaml_reader_new(file.path, file.text, size, (struct yaml_options){.lines = true}, &file.reader));
	/* kubectl too reads the first document alone. */
	TRY(yaml_reader_next(file.reader, &file.document));
	if (file.document && (!json_is_object(file.document) ||
			      !text_equal(JSON_TEXT(file.document, "kind") ?: "Config", "Config")))
		return error_set(-EINVAL, "%s:%zu: not a kubeconfig", path,
				 yaml_reader_document_line(file.reader));
	return LIST_PUSH(files, TAKE_AND_SET(file, (struct kubeconfig_file){0}));
}

void kubeconfig_files_done(struct kubeconfig_files *files)
{
	LIST_EACH (file, files)
		file_done(file);
	LIST_DONE(files);
}

/* Returns 1 when the file has it. */
static int find_in_file(const struct kubeconfig_file *file, const char *kind, const char *name,
			struct kubeconfig_section *section)
{
	char plural[16];
	json_t *entries = NULL, *fields = NULL, *entry;
	size_t index;
	bool found = false;

	snprintf(plural, sizeof(plural), "%ss", kind);
	TRY(kubeconfig_typed(&(struct kubeconfig_section){file, file->document}, plural, JSON_ARRAY,
			     &entries));
	json_array_foreach (entries, index, entry) {
		const struct kubeconfig_section named = {file, entry};

		if (!text_equal(JSON_TEXT(entry, "name"), name))
			continue;
		if (TAKE_AND_SET(found, true))
			return kubeconfig_error(&named, "name", "a second %s is named \"%s\"", kind, name);
		TRY(kubeconfig_typed(&named, kind, JSON_OBJECT, &fields));
		*section = (struct kubeconfig_section){file, fields};
	}
	return found;
}

int kubeconfig_files_find(const struct kubeconfig_files *files, const char *kind, const char *name,
			  struct kubeconfig_section *section)
{
	LIST_EACH (file, files)
		if (TRY(find_in_file(file, kind, name, section)))
			return 1;
	return 0;
}

void kubeconfig_locate_error(const struct kubeconfig_section *section, const char *key)
{
	const struct kubeconfig_file *file = section->file;
	const char *first_key = json_object_iter_key(json_object_iter(section->fields));

	/* A missing field is reported at the start of its section. */
	if (!json_object_get(section->fields, key) && first_key)
		key = first_key;
	error_prepend("%s:%zu", file->path, yaml_reader_key_line(file->reader, section->fields, key));
}

json_t *kubeconfig_field(const struct kubeconfig_section *section, const char *key)
{
	json_t *value = json_object_get(section->fields, key);
	const bool empty = json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0) ||
			   (json_is_array(value) && json_array_size(value) == 0) ||
			   (json_is_object(value) && json_object_size(value) == 0);

	return empty ? NULL : value;
}

int kubeconfig_typed(const struct kubeconfig_section *section, const char *key, json_type type,
		     json_t **result)
{
	static const char *const names[] = {
		[JSON_OBJECT] = "a mapping", [JSON_ARRAY] = "a list", [JSON_STRING] = "text"};
	json_t *value = kubeconfig_field(section, key);

	if (!value)
		return 0;
	if (json_typeof(value) != type)
		return kubeconfig_error(section, key, "%s must be %s", key, names[type]);
	*result = value;
	return 0;
}

int kubeconfig_flag(const struct kubeconfig_section *section, const char *key, bool *flag)
{
	const json_t *value = kubeconfig_field(section, key);

	if (value && !json_is_boolean(value))
		return kubeconfig_error(section, key, "%s must be true or false", key);
	if (value)
		*flag = json_is_true(value);
	return 0;
}

int kubeconfig_text(const struct kubeconfig_section *section, const char *key, char **text)
{
	json_t *value = NULL;

	TRY(kubeconfig_typed(section, key, JSON_STRING, &value));
	return value && !(*text = strdup(json_string_value(value))) ? error_no_memory() : 0;
}

int kubeconfig_path(const struct kubeconfig_section *section, const char *key, char **path)
{
	CLEANUP(free) char *text = NULL;

	TRY(kubeconfig_text(section, key, &text));
	if (!text)
		return 0;

	const char *own = section->file->path, *slash = strrchr(own, '/');

	*path = text_format("%.*s%s", slash && *text != '/' ? (int)(slash + 1 - own) : 0, own, text);
	return *path ? 0 : error_no_memory();
}

int kubeconfig_texts(const struct kubeconfig_section *section, const char *key, const char *prefix,
		     struct strings *texts)
{
	json_t *list = NULL, *item;
	size_t index;

	TRY(kubeconfig_typed(section, key, JSON_ARRAY, &list));
	json_array_foreach (list, index, item) {
		if (!json_is_string(item))
			return kubeconfig_error(section, key, "item %zu of %s must be text: put it in quotes",
						index + 1, key);

		CLEANUP(free) char *text = text_format("%s%s", prefix, json_string_value(item));

		TRY(text ? strings_add(texts, text) : error_no_memory());
	}
	return 0;
}
