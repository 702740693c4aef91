/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* Which pod is this? Read from the ancestors of a cgroup, since the depth of kubepods varies. */
#pragma once

#include "maps.h"

enum { CGROUP_DEPTH_LIMIT = 16 };

struct sender {
	/* The pod's cgroup; 0 outside kubepods. */
	__u64 pod;
	enum pf_role role;
};

static __always_inline enum pf_role role_of(__u64 cgroup)
{
	const __u32 *role = bpf_map_lookup_elem(&roles, &cgroup);

	return role ? *role : PF_ROLE_GUARDED;
}

enum evidence { BY_SOCKET, BY_PROCESS };

/* `evidence` must be a constant: each kind of program may name only one of the two helpers. */
static __always_inline struct sender find_sender(enum evidence evidence, struct __sk_buff *skb)
{
	/* The last of kubepods and its tiers; a process that sits in one of those is guarded too. */
	__u64 above_pods = 0;

	for (int level = 0; level < CGROUP_DEPTH_LIMIT; level++) {
		const __u64 cgroup = evidence == BY_SOCKET ? bpf_skb_ancestor_cgroup_id(skb, level)
							   : bpf_get_current_ancestor_cgroup_id(level);

		if (!cgroup)
			break;

		const enum pf_role role = role_of(cgroup);

		if (role == PF_ROLE_KUBEPODS || role == PF_ROLE_TIER)
			above_pods = cgroup;
		else if (above_pods)
			return (struct sender){cgroup, role};
	}
	return (struct sender){above_pods, PF_ROLE_GUARDED};
}
