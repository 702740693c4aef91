#include "base/http_server.h"
#include "cmd/node_options.h"
#include "node/ask.h"

static int run(const struct invocation *invocation)
{
	CLEANUP_DONE(text_stream_done) struct text_stream answer = {0};
	const char *question = invocation->operands[0];

	if (!text_equal(question, "ready") && !text_equal(question, "live"))
		return error_set(-EINVAL, "expected ready or live, not \"%s\"", question);

	const int status = TRY(ask_agent(invocation_value(invocation, "health-socket"),
					 text_equal(question, "ready") ? "/readyz" : "/healthz", &answer));

	fputs(answer.text, stdout);
	return status == HTTP_OK ? EXIT_WELL : EXIT_FINDING;
}

const struct command command_health = {
	.name = "health",
	.summary = "Ask the agent whether it is ready, or alive",
	.description =
		"The DaemonSet's probes run this. It asks over the agent's private socket, which no tenant can flood.",
	.operands = "ready|live",
	.min_operands = 1,
	.max_operands = 1,
	.options = {health_socket_options},
	.run = run,
};
