/* Runs a kubeconfig's credential plugin, without blocking the loop. */
#pragma once

#include <sys/types.h>

#include "base/loop.h"
#include "kube/buffer.h"
#include "kube/config.h"

/* Set the first three fields and zero the rest. */
struct kube_plugin {
	/* `status` is that of the ExecCredential, with a token or a certificate and its key; or NULL, and
	 * then error_message() says why. */
	void (*finished)(struct kube_plugin *plugin, const json_t *status);
	struct loop *loop;
	const struct kube_plugin_config *config;

	/* 0 unless it runs. */
	pid_t pid;
	bool reading;
	int64_t deadline_ms;
	struct loop_watch output_watch;
	struct loop_timer timer;
	struct kube_buffer output;
};

int kube_plugin_start(struct kube_plugin *plugin);
/* Ends it if it runs. */
void kube_plugin_stop(struct kube_plugin *plugin);
