/* From the controller's command line to its features. Each pair is defined in cmd/controller_NAME.c and
 * listed in cmd/controller.c. */
#pragma once

#include "cmd/command.h"
#include "control/feature.h"

/* Leaves `feature` NULL when the options do not turn it on. It may start watches and timers, and must not
 * wait for them. */
typedef int feature_start(const struct invocation *invocation, const struct feature_context *context,
			  struct feature **feature);

extern const struct command_option controller_aws_auth_options[], controller_quota_options[];
feature_start controller_aws_auth_start, controller_quota_start;
