#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "cmd/node_options.h"
#include "node/probe.h"
#include "report/table.h"

static const struct command_option options[] = {
	{.name = "destination",
	 .letter = 'd',
	 .argument = "ADDRESS[:PORT]",
	 .help = "Try this in place of the cloud's addresses; may repeat"},
	{.name = "timeout",
	 .argument = "DURATION",
	 .help = "How long to wait for an answer",
	 .fallback = "2s"},
	OUTPUT_OPTION("table|json", "The form of the output"),
	{.name = "output-file",
	 .argument = "FILE",
	 .help = "Also write the JSON there, on one line, as for /dev/termination-log"},
	{0},
};

static const struct {
	enum exit_status status;
	const char *meaning;
} conclusions[] = {
	[PROBE_BLOCKED] = {EXIT_WELL, "blocked: this pod cannot reach the metadata service"},
	[PROBE_REACHABLE] = {EXIT_FINDING, "reachable: this pod can reach the metadata service"},
	[PROBE_UNCLEAR] =
		{EXIT_UNKNOWN,
		 "cannot tell: a silent filter and an absent service look alike; \"podfence verify\" adds a control"},
};

static int choose_destinations(const struct invocation *invocation, struct destinations *destinations)
{
	const char *text;

	for (size_t i = 0; (text = invocation_value_at(invocation, "destination", i)); i++)
		TRY_WITH(destinations_add_text(destinations, text), "--destination");
	return destinations->count
		       ? 0
		       : cloud_destinations(node_option_cloud(invocation), destinations, destinations);
}

static const char *detail_of(const struct probe_result *result)
{
	return result->error ? strerror(result->error) : "Connected";
}

/* NULL when memory runs out. */
static json_t *make_json(const struct probe_results *results)
{
	CLEANUP(json_decref) json_t *list = json_array();
	CLEANUP(json_decref)
	json_t *document = json_pack("{ss sO}", "result", probe_outcome_name(probe_conclude(results)),
				     "destinations", list);
	char text[DESTINATION_TEXT_SIZE];

	LIST_EACH (result, results)
		if (json_array_append_new(list, json_pack("{ss ss ss}", "destination",
							  destination_format(&result->destination, text),
							  "result", probe_outcome_name(result->outcome),
							  "detail", detail_of(result))) < 0)
			return NULL;
	return TAKE(document);
}

static int print_table(const struct probe_results *results)
{
	CLEANUP_DONE(table_done) struct table table = {0};
	char text[DESTINATION_TEXT_SIZE];

	TABLE_HEAD(&table, "DESTINATION", "RESULT", "DETAIL");
	LIST_EACH (result, results) {
		table_cell(&table, "%s", destination_format(&result->destination, text));
		table_cell(&table, "%s", probe_outcome_name(result->outcome));
		table_cell(&table, "%s", detail_of(result));
	}
	TRY(table_print(&table, stdout));
	printf("\n%s\n", conclusions[probe_conclude(results)].meaning);
	return 0;
}

static int run(const struct invocation *invocation)
{
	CLEANUP_DONE(probe_results_done) struct probe_results results = {0};
	struct destinations destinations = {0};
	int64_t timeout_ms;

	TRY(invocation_duration_ms(invocation, "timeout", &timeout_ms));
	TRY(choose_destinations(invocation, &destinations));
	TRY(probe_run(&destinations, timeout_ms, &results));

	CLEANUP(json_decref) json_t *document = make_json(&results);
	const char *file = invocation_value(invocation, "output-file");

	if (file && json_dump_file(document, file, JSON_COMPACT) < 0)
		return error_errno("%s", file);
	TRY(invocation_wants(invocation, "json") ? json_print(stdout, document) : print_table(&results));
	return (int)conclusions[probe_conclude(&results)].status;
}

const struct command command_probe = {
	.name = "probe",
	.summary = "Tell whether the metadata service is reachable from this pod",
	.description =
		"Opens a TCP connection to each guarded destination and sends no request. It needs no privileges.\n"
		"Exits 0 if blocked, 1 if reachable, and 2 if it cannot tell.",
	.options = {options, cloud_options},
	.examples =
		"  podfence probe\n"
		"  kubectl debug -n team-a web -it --profile=restricted --image=IMAGE -- podfence probe\n",
	.run = run,
};
