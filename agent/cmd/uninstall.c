#include <stdio.h>

#include "base/error.h"
#include "cmd/node_options.h"
#include "node/uninstall.h"

static const struct command_option options[] = {
	{.name = "host-root", .argument = "DIR", .help = "Where the host's root is mounted", .fallback = "/"},
	{0},
};

static int run(const struct invocation *invocation)
{
	TRY(uninstall_node(invocation_value(invocation, "bpffs"), invocation_value(invocation, "host-root")));
	puts("podfence is gone from this node, and its pods can reach the metadata service again.");
	return EXIT_WELL;
}

const struct command command_uninstall = {
	.name = "uninstall",
	.summary = "Remove the guard, its pins and the boot unit",
	.description =
		"The guard outlives the agent, so deleting the agent does not remove it. Stop the agent first.",
	.options = {options, bpffs_options},
	.examples = "  sudo podfence uninstall\n",
	.run = run,
};
