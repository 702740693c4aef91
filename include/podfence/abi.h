/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* What the kernel programs and user space share. __be fields are in network order, the rest in host order.
 * All but the config is pinned: a change here needs a new layout version (guard/store.h). */
#pragma once

#include <linux/types.h>

enum {
	PF_DESTINATION_LIMIT = 16,
	PF_PORT_LIMIT = 8,
	PF_SLOT_BITS = 8,
	PF_PROCESS_SIZE = 16,
	/* One source of traffic is reported this often at most. Every denial is counted. */
	PF_REPORT_INTERVAL_SECONDS = 10,
};

/* IPv4 is ::ffff:a.b.c.d. */
struct pf_address {
	__be32 words[4];
};

struct pf_destination {
	struct pf_address address;
	/* Ended by 0 unless full. With none, all but DNS and NTP is guarded. */
	__be16 ports[PF_PORT_LIMIT];
	/* The node redirects pods' calls to a proxy, so only hostNetwork pods may be refused at connect(). */
	__u32 proxied;
};

/* Read-only in the programs, so that the verifier removes what a node does not need. */
struct pf_config {
	__u32 destination_count;
	/* A perfect hash of each destination's last word: ordinary traffic reads nothing else. */
	__u32 multiplier;
	__be32 last_words[1 << PF_SLOT_BITS];
	struct pf_destination destinations[PF_DESTINATION_LIMIT];
	/* Count what would be denied, and let it through. */
	__u8 observe;
	/* The kernel lets a connect hook choose the errno. */
	__u8 can_set_errno;
	__u8 padding[6];
	__u64 host_netns_cookie;
};

static inline __u32 pf_slot(__be32 last_word, __u32 multiplier)
{
	return last_word * multiplier >> (32 - PF_SLOT_BITS);
}

/* The value in `roles`, by cgroup id. A pod that has none is guarded. */
enum pf_role {
	PF_ROLE_GUARDED,
	PF_ROLE_OBSERVED,
	PF_ROLE_EXEMPT,
	PF_ROLE_KUBEPODS,
	/* A QoS class, between kubepods and its pods. */
	PF_ROLE_TIER,
};

enum pf_layer { PF_LAYER_REFUSE, PF_LAYER_FENCE, PF_LAYER_COUNT };
enum pf_outcome { PF_DENIED, PF_WOULD_DENY, PF_OUTCOME_COUNT };

/* Who sent it: a pod's cgroup where the socket is known, else the device that it came in by. */
struct pf_source {
	__u64 cgroup;
	__u32 ifindex;
	__u32 padding;
};

struct pf_attempt {
	/* On the monotonic clock. */
	__u64 time_ns;
	struct pf_address address;
	__be16 port;
	__u8 padding[6];
	/* Any bytes, chosen by the tenant. Empty at the fence, which runs outside the sender's context. */
	char process[PF_PROCESS_SIZE];
};

struct pf_counts {
	__u64 stopped[PF_OUTCOME_COUNT][PF_LAYER_COUNT];
	/* Connections made under an exemption. */
	__u64 admitted;
	struct pf_attempt last;
};

struct pf_tally {
	struct pf_source source;
	struct pf_counts counts;
	__u64 reported_ns[PF_OUTCOME_COUNT];
};

/* One entry in the `reports` ring. */
struct pf_report {
	struct pf_source source;
	struct pf_attempt attempt;
	__u32 layer, outcome;
};

struct pf_totals {
	/* Kernel-made ACKs and resets that belong to no admitted flow. */
	__u64 stray;
	/* Denials that were counted but not reported. */
	__u64 unreported;
};

/* The parts of a TCP segment that NAT leaves alone. */
struct pf_pass_key {
	__be32 seq, ack, timestamp;
};

struct pf_pass {
	__u64 owner;
	__u64 noted_ns;
	/* 0 until the fence first sees the segment; then a digest of its flow. */
	__u64 bound_to;
};

/* A TCP flow as the fence sees it, after NAT. */
struct pf_flow_key {
	struct pf_address source, destination;
	__be16 source_port, destination_port;
	__u32 ifindex;
};

struct pf_flow {
	/* The pod's cgroup, or 0 for the node. */
	__u64 owner;
	__u32 next_seq, ack;
};

_Static_assert(sizeof(struct pf_config) == 1624, "the config has hidden padding");
_Static_assert(sizeof(struct pf_tally) == 120, "the pinned layout changed");
_Static_assert(sizeof(struct pf_report) == 72, "the pinned layout changed");
_Static_assert(sizeof(struct pf_totals) == 16, "the pinned layout changed");
_Static_assert(sizeof(struct pf_pass_key) == 12 && sizeof(struct pf_pass) == 24, "the pinned layout changed");
_Static_assert(sizeof(struct pf_flow_key) == 40 && sizeof(struct pf_flow) == 16, "the pinned layout changed");
