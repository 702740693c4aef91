#include "cmd/sweep_options.h"

#include "report/progress.h"

enum { PARALLEL_LIMIT = 1000 };

const struct command_option sweep_options[] = {
	{.name = "parallel",
	 .argument = "NODES",
	 .help = "How many nodes run their pods at a time",
	 .fallback = "100"},
	{.name = "timeout",
	 .argument = "DURATION",
	 .help = "How long a pod may take, from its creation to its end",
	 .fallback = "2m"},
	{0},
};

int sweep_options_read(const struct invocation *invocation, struct sweep_pace *pace)
{
	int64_t parallel;

	TRY(invocation_number(invocation, "parallel", 1, PARALLEL_LIMIT, &parallel));
	*pace = (struct sweep_pace){.parallel = (size_t)parallel, .progress = progress_show};
	return invocation_duration_ms(invocation, "timeout", &pace->timeout_ms);
}
