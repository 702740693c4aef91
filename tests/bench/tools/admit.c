/* lab-admit QOS_CGROUP ROLES_PIN: makes kube-system pods one after another, as the kubelet would, and prints
 * the median and 99th percentile of the microseconds from a pod's log directory to its exemption. */
#include <err.h>
#include <limits.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "podfence/abi.h"

enum { PODS = 1000, POLL_US = 20, PATIENCE_US = 5000000, PAUSE_US = 5000 };

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int is_exempt(long roles, uint64_t cgroup)
{
	static union bpf_attr lookup;
	uint32_t role = PF_ROLE_GUARDED;

	lookup.map_fd = (uint32_t)roles;
	lookup.key = (uintptr_t)&cgroup;
	lookup.value = (uintptr_t)&role;
	syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &lookup, sizeof(lookup));
	lookup.key = lookup.value = 0;
	return role == PF_ROLE_EXEMPT;
}

static long time_one_pod(const char *parent, long roles, int number)
{
	char cgroup[PATH_MAX], logs[PATH_MAX];
	struct stat status;

	snprintf(cgroup, sizeof(cgroup), "%s/podbench-%d", parent, number);
	snprintf(logs, sizeof(logs), "/var/log/pods/kube-system_timed_bench-%d", number);
	if (mkdir(cgroup, 0755) < 0 || stat(cgroup, &status) < 0)
		err(2, "%s", cgroup);

	const long start = now_us();

	if (mkdir(logs, 0755) < 0)
		err(2, "%s", logs);
	while (!is_exempt(roles, status.st_ino)) {
		if (now_us() - start > PATIENCE_US)
			errx(1, "%s was never exempt", logs);
		usleep(POLL_US);
	}

	const long took = now_us() - start;

	rmdir(cgroup);
	rmdir(logs);
	return took;
}

static int ascending(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv)
{
	static union bpf_attr pin;
	static long took[PODS];

	if (argc != 3)
		errx(2, "usage: lab-admit QOS_CGROUP ROLES_PIN");
	pin.pathname = (uintptr_t)argv[2];

	const long roles = syscall(SYS_bpf, BPF_OBJ_GET, &pin, sizeof(pin));

	if (roles < 0)
		err(2, "%s", argv[2]);
	for (int i = 0; i < PODS; i++) {
		took[i] = time_one_pod(argv[1], roles, i);
		usleep(PAUSE_US);
	}
	qsort(took, PODS, sizeof(*took), ascending);
	printf("%ld %ld\n", took[PODS / 2], took[PODS * 99 / 100]);
	return 0;
}
