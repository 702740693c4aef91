/* Follows the kubelet's cgroups and log directories with inotify, and tells the roster. */
#pragma once

#include "guard/kubepods.h"
#include "guard/roster.h"

struct pod_watch;

/* All arguments must outlive the watch. */
int pod_watch_new(const char *cgroup_root, const char *pod_logs, const struct maps *maps,
		  struct roster *roster, struct pod_watch **watch);
void pod_watch_free(struct pod_watch *watch);

int pod_watch_fd(const struct pod_watch *watch);
/* Handles the events that wait, and says whether they call for a scan. */
bool pod_watch_read(struct pod_watch *watch);
/* Reads everything again. It carries on past a pod that fails, and returns the first failure. */
int pod_watch_scan(struct pod_watch *watch, struct kubepods_set *found);
