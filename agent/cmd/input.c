#include "cmd/input.h"

#include <string.h>

#include "base/text.h"

const struct command_option input_options[] = {
	{.name = "filename",
	 .letter = 'f',
	 .argument = "PATH",
	 .help = "Read this file or folder, or - for standard input, in place of a cluster; may be repeated"},
	{0},
};

bool input_is_files(const struct invocation *invocation)
{
	return invocation_has(invocation, "filename");
}

static char *describe_paths(const struct strings *paths)
{
	const char *first = text_equal(paths->items[0], "-") ? "standard input" : paths->items[0];

	return paths->count == 1 ? strdup(first) : text_format("%s and %zu more", first, paths->count - 1);
}

int input_read_files(const struct invocation *invocation, struct source *source)
{
	CLEANUP_DONE(strings_done) struct strings paths = {0};
	const char *path, *namespace = invocation_value(invocation, "namespace");
	struct audit *audit = source->audit;

	while ((path = invocation_value_at(invocation, "filename", paths.count)))
		TRY(strings_add(&paths, path));
	if (paths.count == 0)
		return error_set(-EINVAL, "no file was named");
	if (!(audit->input = describe_paths(&paths)))
		return error_no_memory();
	source->namespace = namespace && *namespace ? namespace : "default";
	TRY(source_read_files(source, &paths));
	if (audit->objects > 0 || audit_has_errors(audit))
		return 0;
	return unexamined_add(&audit->unexamined, (struct unexamined_subject){.is_error = true},
			      "no Kubernetes objects in %s", audit->input);
}

int input_read_cluster(struct kube_client *client, const struct source_kind kinds[], struct source *source)
{
	const struct kube_config *config = kube_client_config(client);
	struct audit *audit = source->audit;

	if (!audit->input && !(audit->input = text_format("cluster %s", config->context ?: config->server)))
		return error_no_memory();
	source->namespace = "";
	for (; kinds->kind; kinds++)
		TRY(source_list(source, client, kinds));
	return 0;
}

void input_print_errors(const struct audit *audit)
{
	LIST_EACH (item, &audit->unexamined) {
		if (!item->is_error)
			continue;
		fputs("podfence: ", stderr);
		text_write_printable(stderr, item->file ?: item->kind);
		if (item->line)
			fprintf(stderr, ":%zu", item->line);
		text_write_line(stderr, item->file || *item->kind ? ": " : "", item->reason);
	}
}
