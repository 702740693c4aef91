/* What the agent pins for itself and its successors, beside what the programs pin (podfence/abi.h). Each
 * write is one system call, so a kill leaves no record half written. A change here needs a new layout
 * version (guard/store.h). */
#pragma once

#include <stdint.h>

#include "model/node_status.h"
#include "podfence/abi.h"

enum { KUBEPODS_LIMIT = 4, CGROUP_PATH_SIZE = 256 };

struct kubepods_record {
	uint64_t id;
	char path[CGROUP_PATH_SIZE];
};

enum proxy_label { PROXY_LABEL_UNKNOWN, PROXY_LABEL_ABSENT, PROXY_LABEL_PRESENT };

struct node_record {
	/* Wall clock. The first is 0 while nothing is attached; the second is 0 if nothing ever was. */
	int64_t attached_ms, detached_ms;
	uint64_t repairs[PF_LAYER_COUNT];
	/* From sources that no pod could be named for, and that have fallen silent. */
	struct pf_counts unattributed;
	struct kubepods_record kubepods[KUBEPODS_LIMIT];
	struct destinations destinations;
	char cloud[CLOUD_NAME_SIZE];
	char problem[PROBLEM_SIZE], policy_error[PROBLEM_SIZE];
	uint32_t proxy_label, proxied;
};

/* The last good policy file. */
struct policy_record {
	uint32_t present, size;
	char text[POLICY_SIZE_LIMIT];
};

/* By UID. */
struct pod_record {
	struct pod_identity identity;
	/* From finished pods of the same name, whose series it continues. */
	struct pf_counts inherited;
	/* Monotonic clock; 0 while it has a cgroup. */
	int64_t ended_ms;
	uint32_t contested, padding;
};

/* By source. With an empty UID the source is nobody's, unless it is still pending. */
struct owner_record {
	struct pf_source source;
	char uid[POD_UID_SIZE];
	/* Monotonic clock: since when the API server has been expected to name the pod behind a device. */
	int64_t pending_ms;
};

/* By workload: its identity with no UID, and no name unless the workload is unknown. */
struct history_record {
	struct pod_identity latest;
	struct pf_counts counts;
};

/* By UID. */
struct exposure_record {
	char uid[POD_UID_SIZE];
	struct exposure exposure;
	/* Monotonic clock. */
	int64_t noted_ms;
};

enum tc_hook { TC_HOOK_TCX, TC_HOOK_CLSACT };

/* By ifindex. */
struct uplink_record {
	uint32_t ifindex, hook;
	char name[DEVICE_NAME_SIZE];
};

DEFINE_PLAIN_LIST(tallies, struct pf_tally)
DEFINE_PLAIN_LIST(pod_records, struct pod_record)
DEFINE_PLAIN_LIST(owner_records, struct owner_record)
DEFINE_PLAIN_LIST(history_records, struct history_record)
DEFINE_PLAIN_LIST(exposure_records, struct exposure_record)
DEFINE_PLAIN_LIST(uplink_records, struct uplink_record)

_Static_assert(sizeof(struct node_record) == 2744, "the pinned layout changed");
_Static_assert(sizeof(struct policy_record) == 131080, "the pinned layout changed");
_Static_assert(sizeof(struct pod_record) == 1000, "the pinned layout changed");
_Static_assert(sizeof(struct owner_record) == 88, "the pinned layout changed");
_Static_assert(sizeof(struct history_record) == 984, "the pinned layout changed");
_Static_assert(sizeof(struct exposure_record) == 400, "the pinned layout changed");
_Static_assert(sizeof(struct uplink_record) == 24, "the pinned layout changed");
