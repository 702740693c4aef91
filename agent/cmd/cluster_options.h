/* kubectl's options, for every command that talks to a cluster. */
#pragma once

#include "cmd/command.h"
#include "kube/client.h"

/* --kubeconfig, --context, -n/--namespace and --request-timeout. */
extern const struct command_option cluster_options[];

/* With a NULL `loop` the client makes its own. kube_client_config(client)->namespace is -n, else the
 * context's; invocation_value(invocation, "namespace") is -n alone. */
int cluster_options_open(const struct invocation *invocation, struct loop *loop, struct kube_client **client);
