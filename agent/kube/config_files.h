/* The kubeconfig files themselves: merged by name, with the file and line of every field. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "base/yaml.h"

struct kubeconfig_file {
	char *path, *text;
	struct yaml_reader *reader;
	json_t *document;
};

/* In order of precedence. */
struct kubeconfig_files LIST_OF(struct kubeconfig_file);

/* A mapping in one of the files. Zeroed, it has no fields. */
struct kubeconfig_section {
	const struct kubeconfig_file *file;
	json_t *fields;
};

int kubeconfig_files_add(struct kubeconfig_files *files, const char *path);
void kubeconfig_files_done(struct kubeconfig_files *files);
/* The first "cluster", "context" or "user" of that name. Returns 1, or 0 when there is none. */
int kubeconfig_files_find(const struct kubeconfig_files *files, const char *kind, const char *name,
			  struct kubeconfig_section *section);

/* Starts a message with the file and line of `key`, and has the value -EINVAL. */
#define kubeconfig_error(section, key, ...)                                                                  \
	(error_write(__VA_ARGS__), kubeconfig_locate_error(section, key), -EINVAL)
void kubeconfig_locate_error(const struct kubeconfig_section *section, const char *key);

/* As in kubectl, a field that is null or empty counts as absent, and gives NULL. */
json_t *kubeconfig_field(const struct kubeconfig_section *section, const char *key);
/* These check the field's type, and leave their output alone when it is absent. Text is a new string. */
int kubeconfig_typed(const struct kubeconfig_section *section, const char *key, json_type type,
		     json_t **value);
int kubeconfig_flag(const struct kubeconfig_section *section, const char *key, bool *flag);
int kubeconfig_text(const struct kubeconfig_section *section, const char *key, char **text);
/* Relative to the kubeconfig's own directory. */
int kubeconfig_path(const struct kubeconfig_section *section, const char *key, char **path);
/* Adds each text of a list, after `prefix`. */
int kubeconfig_texts(const struct kubeconfig_section *section, const char *key, const char *prefix,
		     struct strings *texts);
