/* lab-libyaml LIST: the floor for reading manifests. It takes libyaml's events for each file that LIST
 * names, and builds nothing. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <yaml.h>

static int count_events(FILE *file, size_t *count)
{
	yaml_parser_t parser;
	yaml_event_t event;
	int more = yaml_parser_initialize(&parser);

	yaml_parser_set_input_file(&parser, file);
	for (; more && yaml_parser_parse(&parser, &event); ++*count) {
		more = event.type != YAML_STREAM_END_EVENT;
		yaml_event_delete(&event);
	}
	yaml_parser_delete(&parser);
	return more ? -1 : 0;
}

int main(int argument_count, char *arguments[])
{
	FILE *list = argument_count == 2 ? fopen(arguments[1], "re") : NULL;
	char path[4096];
	size_t count = 0;

	if (!list)
		errx(2, "usage: lab-libyaml LIST");
	while (fgets(path, sizeof(path), list)) {
		path[strcspn(path, "\n")] = '\0';

		FILE *file = fopen(path, "re");

		if (!file || count_events(file, &count) < 0)
			errx(2, "cannot read %s", path);
		fclose(file);
	}
	fclose(list);
	printf("%zu events\n", count);
	return 0;
}
