/* What a kubeconfig's cluster and user mean. */
#pragma once

#include "kube/config.h"
#include "kube/config_files.h"

/* Fills all of `config` but its context and namespace. */
int kubeconfig_read_entries(const struct kubeconfig_section *cluster, const struct kubeconfig_section *user,
			    struct kube_config *config);
