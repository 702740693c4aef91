/* The files that paths on a command line stand for. Each appears once, however many names and links it has.
 */
#pragma once

#include <sys/stat.h>

#include "base/map.h"
#include "kube/source.h"

enum { SOURCE_FOLDER_DEPTH_LIMIT = 64 };

enum source_role {
	SOURCE_MANIFEST,
	SOURCE_KUSTOMIZATION,
	/* A kustomization names it as a patch. */
	SOURCE_PATCH,
	/* In the templates folder of a Helm chart. */
	SOURCE_CHART_TEMPLATE,
	SOURCE_FOLDER,
};

struct source_file {
	struct map_entry entry;
	/* "-" is standard input. */
	const char *path;
	enum source_role role;
	/* Its keys are where kustomizations put its objects; "" stands for where they are. NULL if none names
	 * it. */
	json_t *namespaces;
	/* For a folder, its kustomization file if it has one. */
	struct source_file *kustomization;
	/* For a kustomization: the namespace that it sets, or NULL; what it takes in; whether another takes
	 * it in. */
	const char *namespace;
	struct source_files LIST_OF(struct source_file *) resources;
	bool is_base;
};

/* Zeroed but for `source`, it is empty. */
struct source_tree {
	struct source *source;
	/* In the order of the paths, and by name within a folder. */
	struct source_files files;
	struct map by_identity;
	struct strings linked_folders;
};

int source_tree_walk(struct source_tree *tree, const struct strings *paths);
/* NULL for a path that is not part of the tree. */
struct source_file *source_tree_find(const struct source_tree *tree, const char *path);
void source_tree_done(struct source_tree *tree);

/* Reads the kustomization files, to learn which files are patches and which namespace each one's objects get.
 * What else a kustomization does is recorded as not examined. */
int source_tree_kustomize(struct source_tree *tree);

/* Records error_message() as a fault in the input. */
int source_tree_fault(const struct source_tree *tree, struct origin origin);
/* Returns 1, or 0 when the file cannot be read and that is recorded. */
int source_tree_load(const struct source_tree *tree, const struct source_file *file, char **text,
		     size_t *size);
