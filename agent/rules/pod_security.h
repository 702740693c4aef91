/* The Pod Security Standards, at every policy version. A pod is examined once, into a few bits from which
 * any level and version can be judged later. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/json.h"

enum pod_security_level { LEVEL_PRIVILEGED, LEVEL_BASELINE, LEVEL_RESTRICTED };

enum {
	/* The minor number of the newest policy version that is known here. */
	POD_SECURITY_NEWEST = 37,
	POD_SECURITY_TEXT_SIZE = 1024,
};

/* One for each way of failing a check. A check that was loosened over time has one for each step. */
enum pod_fault {
	FAULT_PRIVILEGED,
	FAULT_HOST_PROCESS,
	FAULT_HOST_NETWORK,
	FAULT_HOST_PID,
	FAULT_HOST_IPC,
	FAULT_HOST_PATH,
	FAULT_HOST_PORT,
	FAULT_ADDED_CAPABILITY,
	FAULT_APPARMOR,
	FAULT_SELINUX,
	FAULT_SELINUX_BEFORE_31,
	FAULT_PROC_MOUNT,
	FAULT_SECCOMP_ANNOTATION,
	FAULT_SECCOMP_UNCONFINED,
	FAULT_SYSCTL,
	FAULT_SYSCTL_BEFORE_27,
	FAULT_SYSCTL_BEFORE_29,
	FAULT_SYSCTL_BEFORE_32,
	FAULT_SYSCTL_BEFORE_37,
	FAULT_PROBE_HOST,
	FAULT_VOLUME_TYPE,
	FAULT_MAY_RUN_AS_ROOT,
	FAULT_PRIVILEGE_ESCALATION,
	FAULT_SECCOMP_UNSET,
	FAULT_KEPT_CAPABILITY,
	FAULT_ROOT_USER,
	FAULT_PROC_MOUNT_RESTRICTED,
	FAULT_COUNT,
};

/* The faults that a pod has by leaving a field out. */
#define POD_FAULTS_OF_OMISSION                                                                               \
	(1U << FAULT_MAY_RUN_AS_ROOT | 1U << FAULT_PRIVILEGE_ESCALATION | 1U << FAULT_SECCOMP_UNSET |        \
	 1U << FAULT_KEPT_CAPABILITY)

struct pod_security {
	/* Bit N is the fault N. */
	uint32_t faults;
	/* Each waives some checks in later versions. */
	bool windows, user_namespace;
};

/* A level at the policy version v1.`minor`. */
struct pod_security_standard {
	enum pod_security_level level;
	unsigned minor;
};

/* `template` has a pod's `metadata` and `spec`. */
struct pod_security pod_security_examine(const json_t *template);

/* The faults that count under a standard, as bits; 0 if the pod is admitted. */
uint32_t pod_security_judge(struct pod_security pod, struct pod_security_standard standard);
enum pod_security_level pod_security_strictest(struct pod_security pod, unsigned minor);

/* What is wrong, as "privileged container, hostPath volume", and what to change. Both return `text`. */
const char *pod_security_describe(uint32_t faults, char text[POD_SECURITY_TEXT_SIZE]);
const char *pod_security_remedy(uint32_t faults, char text[POD_SECURITY_TEXT_SIZE]);

const char *pod_security_level_name(enum pod_security_level level);
