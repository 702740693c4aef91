#include "rules/pod_security.h"

#include <string.h>

_Static_assert(FAULT_COUNT <= 32, "a fault is a bit of a uint32_t");

#define SELINUX_FAULT "custom SELinux options", "remove seLinuxOptions"
#define SYSCTL_FAULT "unsafe sysctl", "remove the unsafe sysctls"
#define PROC_MOUNT_FAULT "unmasked /proc", "remove procMount"
#define SECCOMP_REMEDY "set seccompProfile.type: RuntimeDefault"

/* Versions are minor numbers. A fault counts from `since` and before `until`, where 0 is no bound. */
static const struct fault {
	enum pod_security_level level;
	const char *description, *remedy;
	unsigned since, until;
	unsigned windows_until, user_namespace_until;
} fault_table[FAULT_COUNT] = {
	[FAULT_PRIVILEGED] = {LEVEL_BASELINE, "privileged container", "remove privileged: true", .since = 0},
	[FAULT_HOST_PROCESS] = {LEVEL_BASELINE, "Windows host process", "remove hostProcess: true",
				.since = 0},
	[FAULT_HOST_NETWORK] = {LEVEL_BASELINE, "hostNetwork", "remove hostNetwork: true", .since = 0},
	[FAULT_HOST_PID] = {LEVEL_BASELINE, "hostPID", "remove hostPID: true", .since = 0},
	[FAULT_HOST_IPC] = {LEVEL_BASELINE, "hostIPC", "remove hostIPC: true", .since = 0},
	[FAULT_HOST_PATH] = {LEVEL_BASELINE, "hostPath volume", "remove the hostPath volumes", .since = 0},
	[FAULT_HOST_PORT] = {LEVEL_BASELINE, "hostPort", "remove each hostPort", .since = 0},
	[FAULT_ADDED_CAPABILITY] = {LEVEL_BASELINE, "non-default capability", "remove capabilities.add",
				    .since = 0},
	[FAULT_APPARMOR] = {LEVEL_BASELINE, "unconfined AppArmor profile",
			    "use the RuntimeDefault AppArmor profile", .since = 0},
	[FAULT_SELINUX] = {LEVEL_BASELINE, SELINUX_FAULT, .since = 0},
	[FAULT_SELINUX_BEFORE_31] = {LEVEL_BASELINE, SELINUX_FAULT, .until = 31},
	[FAULT_PROC_MOUNT] = {LEVEL_BASELINE, PROC_MOUNT_FAULT, .user_namespace_until = 35},
	[FAULT_SECCOMP_ANNOTATION] = {LEVEL_BASELINE, "unconfined seccomp annotation",
				      "remove the seccomp annotations", .until = 19},
	[FAULT_SECCOMP_UNCONFINED] = {LEVEL_BASELINE, "unconfined seccomp profile", SECCOMP_REMEDY,
				      .since = 19},
	[FAULT_SYSCTL] = {LEVEL_BASELINE, SYSCTL_FAULT, .since = 0},
	[FAULT_SYSCTL_BEFORE_27] = {LEVEL_BASELINE, SYSCTL_FAULT, .until = 27},
	[FAULT_SYSCTL_BEFORE_29] = {LEVEL_BASELINE, SYSCTL_FAULT, .until = 29},
	[FAULT_SYSCTL_BEFORE_32] = {LEVEL_BASELINE, SYSCTL_FAULT, .until = 32},
	[FAULT_SYSCTL_BEFORE_37] = {LEVEL_BASELINE, SYSCTL_FAULT, .until = 37},
	[FAULT_PROBE_HOST] = {LEVEL_BASELINE, "probe or hook with a host",
			      "remove host from probes and hooks", .since = 34},
	[FAULT_VOLUME_TYPE] = {LEVEL_RESTRICTED, "restricted volume type",
			       "mount such volumes through a PersistentVolumeClaim", .since = 0},
	[FAULT_MAY_RUN_AS_ROOT] = {LEVEL_RESTRICTED, "may run as root", "set runAsNonRoot: true",
				   .user_namespace_until = 35},
	[FAULT_PRIVILEGE_ESCALATION] = {LEVEL_RESTRICTED, "may gain privileges",
					"set allowPrivilegeEscalation: false", .since = 8,
					.windows_until = 25},
	[FAULT_SECCOMP_UNSET] = {LEVEL_RESTRICTED, "no seccomp profile", SECCOMP_REMEDY, .since = 19,
				 .windows_until = 25},
	[FAULT_KEPT_CAPABILITY] = {LEVEL_RESTRICTED, "keeps capabilities",
				   "set capabilities.drop: [ALL] and add only NET_BIND_SERVICE", .since = 22,
				   .windows_until = 25},
	[FAULT_ROOT_USER] = {LEVEL_RESTRICTED, "runAsUser 0", "set runAsUser to another user", .since = 23,
			     .user_namespace_until = 35},
	[FAULT_PROC_MOUNT_RESTRICTED] = {LEVEL_RESTRICTED, PROC_MOUNT_FAULT, .since = 35},
};

static bool has_ended(unsigned until, unsigned minor)
{
	return until && minor >= until;
}

static bool counts(const struct fault *fault, struct pod_security pod, struct pod_security_standard standard)
{
	return standard.level >= fault->level && standard.minor >= fault->since &&
	       !has_ended(fault->until, standard.minor) &&
	       !(pod.windows && has_ended(fault->windows_until, standard.minor)) &&
	       !(pod.user_namespace && has_ended(fault->user_namespace_until, standard.minor));
}

uint32_t pod_security_judge(struct pod_security pod, struct pod_security_standard standard)
{
	uint32_t faults = pod.faults;

	for (unsigned i = 0; i < FAULT_COUNT; i++)
		if (faults & 1U << i && !counts(&fault_table[i], pod, standard))
			faults &= ~(1U << i);
	return faults;
}

enum pod_security_level pod_security_strictest(struct pod_security pod, unsigned minor)
{
	struct pod_security_standard standard = {LEVEL_RESTRICTED, minor};

	while (pod_security_judge(pod, standard))
		standard.level--;
	return standard.level;
}

static const char *join(uint32_t faults, bool remedies, char text[POD_SECURITY_TEXT_SIZE])
{
	*text = '\0';
	for (unsigned i = 0; i < FAULT_COUNT; i++) {
		const char *phrase = remedies ? fault_table[i].remedy : fault_table[i].description;
		const size_t used = strlen(text);

		if (faults & 1U << i && !strstr(text, phrase))
			snprintf(text + used, POD_SECURITY_TEXT_SIZE - used, "%s%s", used ? ", " : "",
				 phrase);
	}
	return text;
}

const char *pod_security_describe(uint32_t faults, char text[POD_SECURITY_TEXT_SIZE])
{
	return join(faults, false, text);
}

const char *pod_security_remedy(uint32_t faults, char text[POD_SECURITY_TEXT_SIZE])
{
	return join(faults, true, text);
}

const char *pod_security_level_name(enum pod_security_level level)
{
	static const char *const names[] = {[LEVEL_PRIVILEGED] = "privileged",
					    [LEVEL_BASELINE] = "baseline",
					    [LEVEL_RESTRICTED] = "restricted"};

	return names[level];
}
