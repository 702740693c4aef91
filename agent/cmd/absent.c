/* What `make cli` links in place of the code that runs on nodes and in the cluster. */
#include "base/error.h"
#include "cmd/command.h"
#include "node/uninstall.h"

static const char summary[] = "Not in this build, which is for laptops";

const struct command command_agent = {.name = "agent", .summary = summary};
const struct command command_controller = {.name = "controller", .summary = summary};
const struct command command_health = {.name = "health", .summary = summary};
const struct command command_install_unit = {.name = "install-unit", .summary = summary};
const struct command command_status = {.name = "status", .summary = summary};

int uninstall_node(const char *bpffs, const char *host_root)
{
	(void)bpffs, (void)host_root;
	return error_set(-ENOSYS, "this build is for laptops, and can only uninstall with --cluster");
}
