#include "base/http_server.h"
#include "cmd/node_options.h"
#include "guard/inspect.h"
#include "node/ask.h"
#include "report/node_report.h"
#include "rules/unguarded.h"

static const struct command_option options[] = {
	OUTPUT_OPTION("table|json", "The form of the output"),
	{0},
};

/* Only the agent knows the cross-checks' findings. NULL if it does not answer. */
static json_t *ask_running_agent(const struct invocation *invocation)
{
	const char *socket_path = node_option_unless_off(invocation, "health-socket");
	CLEANUP_DONE(text_stream_done) struct text_stream answer = {0};

	/* The agent on the default socket need not be the one behind other pins. */
	if (invocation_has(invocation, "bpffs") && !invocation_has(invocation, "health-socket"))
		return NULL;
	return socket_path && ask_agent(socket_path, "/status", &answer) == HTTP_OK
		       ? json_loads(answer.text, 0, NULL)
		       : NULL;
}

static int read_pins(const struct invocation *invocation, json_t **document)
{
	CLEANUP_DONE(store_done) struct store store = STORE_CLOSED;
	CLEANUP_DONE(node_status_done) struct node_status status = {0};
	CLEANUP_DONE(findings_done) struct findings findings = {0};

	TRY(store_open(&store, invocation_value(invocation, "bpffs")));
	TRY(store_refuse_newer(&store));
	TRY(inspect_status(&store, &status));
	TRY(inspect_verify(&store, &status));
	TRY(unguarded_check(&status, &findings));
	*document = node_report_json(&status, &findings);
	return *document ? 0 : error_no_memory();
}

static int run(const struct invocation *invocation)
{
	CLEANUP(json_decref) json_t *document = ask_running_agent(invocation);

	if (!document)
		TRY(read_pins(invocation, &document));
	TRY(invocation_wants(invocation, "json") ? json_print(stdout, document)
						 : node_report_table(stdout, document));
	return json_is_true(JSON_AT(document, "ready")) ? EXIT_WELL : EXIT_FINDING;
}

const struct command command_status = {
	.name = "status",
	.summary = "Show what is attached on this node, who is exempt and who was denied",
	.description =
		"Asks the agent, or reads the pins if none answers. Exits 0 if the node is as the policy says, 1 if it\n"
		"is not, and 2 if there is nothing to read.",
	.options = {options, bpffs_options, health_socket_options},
	.examples = "  sudo podfence status\n"
		    "  kubectl -n kube-system exec daemonset/podfence -- podfence status -o json\n",
	.run = run,
};
