/* The cgroup side of the guard: refuse on kubepods, and each pod's role and pass. It has a thread of its
 * own, so that nothing else that the agent does can delay an exemption. */
#pragma once

#include "guard/kubepods.h"
#include "model/pod_facts.h"

struct admission;

struct admission_state {
	struct kubepods_set kubepods;
	/* Times since the last check that refuse had to be attached again. */
	uint64_t repairs;
};

/* All arguments must outlive it. It does nothing until it has rules. */
int admission_new(const struct store *store, const struct maps *maps, const char *cgroup_root,
		  const char *pod_logs, struct admission **admission);
void admission_free(struct admission *admission);

/* Applies them to every pod. `policy` and the programs must last until the next call. */
void admission_set_rules(struct admission *admission, const struct policy *policy,
			 const struct programs *programs);
void admission_learn(struct admission *admission, const struct pod_facts *pod);

/* Repairs what it can, and fails with what is still wrong. `state` is filled either way. */
int admission_check(struct admission *admission, struct admission_state *state);
/* Reads all pods again, and retires those that ended more than `keep_ms` ago. */
int admission_sweep(struct admission *admission, int64_t keep_ms);
