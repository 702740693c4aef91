/* Options of the commands that run a pod on every node. */
#pragma once

#include "cmd/command.h"
#include "fleet/sweep.h"

/* --parallel and --timeout. */
extern const struct command_option sweep_options[];

int sweep_options_read(const struct invocation *invocation, struct sweep_pace *pace);
