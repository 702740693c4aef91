#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cmd/command.h"
#include "model/policy.h"
#include "node/boot_host.h"
#include "node/boot_unit.h"

enum { AGENT_OPTION_LIMIT = 32 };

static const struct command_option options[] = {
	{.name = "policy",
	 .argument = "FILE",
	 .help = "The policy, of which a copy is kept for a boot at which the file is gone"},
	{.name = "host-policy",
	 .argument = "FILE",
	 .help = "Where the host sees that file, if not at the same path"},
	{.name = "host-root", .argument = "DIR", .help = "Where the host's root is mounted", .fallback = "/"},
	{.name = "force", .help = "Install without checking the host, as when building its disk image"},
	{.name = "remove", .help = "Remove the unit and its files, and leave the guard on"},
	{.name = "never-fail",
	 .help = "Log a failure and exit 0, so that the agent's pod starts all the same"},
	{.name = "print-for",
	 .argument = "FILE",
	 .help = "Change nothing, and print a unit that runs the podfence installed at this path"},
	{0},
};

static int read_snapshot(const char *path, char **snapshot)
{
	CLEANUP(policy_free) struct policy *policy = NULL;
	CLEANUP(free) char *text = NULL;
	size_t size;

	TRY(file_read(path, POLICY_SIZE_LIMIT, &text, &size));
	TRY(policy_parse(path, text, size, &policy));
	*snapshot = TAKE(text);
	return 0;
}

static int install(const struct invocation *invocation, struct boot_unit unit)
{
	const char *host_root = invocation_value(invocation, "host-root");
	const char *policy = invocation_value(invocation, "policy");
	const char *obstacle = NULL;
	CLEANUP(free) char *snapshot = NULL;

	if (!invocation_has(invocation, "force"))
		TRY(boot_host_obstacle(host_root, &obstacle));
	if (obstacle) {
		log_warn("no boot unit installed", "reason", obstacle, "effect",
			 "after a reboot, pods may start before the guard");
		return EXIT_WELL;
	}

	/* Mending the file restarts no pod, so in a pod the unit must come to follow it even now. */
	const int code = policy ? read_snapshot(policy, &snapshot) : 0;

	if (code < 0 && !invocation_has(invocation, "never-fail"))
		return code;
	if (code < 0)
		log_warn("the unit keeps its earlier fallback policy", "error", error_message());
	unit.snapshot = policy ? snapshot : "";
	TRY(boot_unit_install(host_root, &unit));
	log_info("boot unit installed", "unit", BOOT_UNIT_DIRECTORY "/" BOOT_UNIT_NAME, "policy",
		 unit.policy_path);
	return EXIT_WELL;
}

static int act(const struct invocation *invocation)
{
	const struct boot_unit unit = {
		.policy_path =
			invocation_value(invocation, "host-policy") ?: invocation_value(invocation, "policy"),
		.agent_options = invocation->operands,
		.agent_option_count = invocation->operand_count,
	};

	if (invocation_has(invocation, "print-for"))
		return boot_unit_print(stdout, invocation_value(invocation, "print-for"), &unit);
	if (!invocation_has(invocation, "remove"))
		return install(invocation, unit);
	log_info(TRY(boot_unit_remove(invocation_value(invocation, "host-root"))) ? "boot unit removed"
										  : "no boot unit to remove");
	return EXIT_WELL;
}

static int run(const struct invocation *invocation)
{
	const int status = act(invocation);

	if (status >= 0 || !invocation_has(invocation, "never-fail"))
		return status;
	log_error("cannot change the boot unit", "error", error_message());
	return EXIT_WELL;
}

const struct command command_install_unit = {
	.name = "install-unit",
	.summary = "Install a systemd unit that guards this node from boot",
	.description =
		"Copies podfence and its libraries to " BOOT_UNIT_HOME ", and enables a unit that runs\n"
		"\"podfence agent --standby\" before the kubelet from the next boot on. The chart runs this in\n"
		"an init container. On a host that would not run the unit, it says why and exits 0.",
	.operands = "[-- AGENT-OPTION...]",
	.max_operands = AGENT_OPTION_LIMIT,
	.options = {options},
	.examples = "  podfence install-unit --policy /etc/podfence/policy.yaml -- --cloud=aws\n"
		    "  podfence install-unit --remove\n",
	.run = run,
};
