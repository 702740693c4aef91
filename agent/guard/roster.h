/* The node's pods: who each is, and the role and pass that the policy gives its cgroup. */
#pragma once

#include "guard/links.h"
#include "guard/maps.h"
#include "guard/store.h"
#include "model/pod_facts.h"

struct roster;

/* Takes over the pods that are pinned. */
int roster_new(const struct store *store, const struct maps *maps, struct roster **roster);
void roster_free(struct roster *roster);

/* Both must last until the next call. They take effect for a cgroup when it is next seen. */
void roster_set_rules(struct roster *roster, const struct policy *policy, struct program pass);

int roster_cgroup_seen(struct roster *roster, const char *path, const char *uid);
int roster_cgroup_gone(struct roster *roster, const char *path);
int roster_logs_seen(struct roster *roster, const struct pod_identity *identity);
void roster_logs_gone(struct roster *roster, const struct pod_identity *identity);
int roster_learn(struct roster *roster, const struct pod_facts *facts);

/* What is not seen between these two is gone. */
void roster_begin_scan(struct roster *roster);
int roster_end_scan(struct roster *roster);

/* Forgets the pods that ended more than `keep_ms` ago. */
int roster_retire(struct roster *roster, int64_t keep_ms);
