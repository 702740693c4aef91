/* The floor for reading manifests: libyaml's events for each file named on standard input, and nothing else.
 */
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

int main(void)
{
	char path[4096];
	size_t count = 0;

	while (fgets(path, sizeof(path), stdin)) {
		path[strcspn(path, "\n")] = '\0';

		FILE *file = fopen(path, "re");

		if (!file || count_events(file, &count) < 0) {
			fprintf(stderr, "cannot read %s\n", path);
			return 1;
		}
		fclose(file);
	}
	printf("%zu events\n", count);
	return 0;
}
