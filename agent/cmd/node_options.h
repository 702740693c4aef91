/* Options that the commands for one node share. */
#pragma once

#include "cmd/command.h"
#include "model/cloud.h"

extern const struct command_option bpffs_options[], health_socket_options[], cloud_options[];

/* An option's value, or NULL for "off". */
const char *node_option_unless_off(const struct invocation *invocation, const char *name);
const struct cloud *node_option_cloud(const struct invocation *invocation);
