#include "cmd/node_options.h"

#include "base/text.h"

const struct command_option bpffs_options[] = {
	{.name = "bpffs",
	 .argument = "DIR",
	 .help = "The node's BPF file system, where the guard is pinned",
	 .environment = "PODFENCE_BPFFS",
	 .fallback = "/sys/fs/bpf"},
	{0},
};

const struct command_option health_socket_options[] = {
	{.name = "health-socket",
	 .argument = "FILE",
	 .help = "The agent's private socket, or \"off\"",
	 .environment = "PODFENCE_HEALTH_SOCKET",
	 .fallback = "/run/podfence/agent.sock"},
	{0},
};

const struct command_option cloud_options[] = {
	{.name = "cloud",
	 .argument = "NAME",
	 .help = "Whose metadata addresses count; \"auto\" reads the machine's DMI",
	 .fallback = "auto",
	 .choices = CLOUD_CHOICES},
	{0},
};

const char *node_option_unless_off(const struct invocation *invocation, const char *name)
{
	const char *value = invocation_value(invocation, name);

	return text_equal(value, "off") ? NULL : value;
}

const struct cloud *node_option_cloud(const struct invocation *invocation)
{
	return cloud_choose(invocation_value(invocation, "cloud"), CLOUD_DMI_DIRECTORY);
}
