/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* Admitting a TCP segment that reaches the fence without its socket: by its pass, or by its flow. */
#pragma once

#include "packet.h"
#include "sender.h"

enum {
	/* As long as the kernel holds a packet for a neighbour that is being resolved. */
	PASS_LIFETIME_SECONDS = 3,
	/* The largest burst that is cut into segments after its pass was noted (BIG TCP). */
	FLOW_WINDOW = 512 * 1024,
	/* A reset has no ack to check, so its seq must be exact but for an unacknowledged FIN. */
	RESET_WINDOW = 1,
};

static __always_inline void record_flow(const struct packet *packet, __u64 owner)
{
	const struct pf_flow flow = {owner, packet->next_seq, bpf_ntohl(packet->pass.ack)};

	bpf_map_update_elem(&flows, &packet->flow, &flow, BPF_ANY);
}

/* Asked for every segment, so that a revoked exemption ends open connections. */
static __always_inline bool owner_is_admitted(__u64 owner)
{
	const enum pf_role role = role_of(owner);

	return !owner || role == PF_ROLE_EXEMPT || role == PF_ROLE_OBSERVED;
}

static __always_inline __u64 flow_digest(const struct pf_flow_key *flow)
{
	return ((__u64)flow->source.words[3] << 32 | (__u64)flow->source_port << 16 |
		flow->destination_port) ^
	       (__u64)flow->ifindex << 40;
}

/* A pass is not used up, since stacked devices see a packet twice. It is bound to the first flow that shows
 * it, which leaves a guesser only the microseconds before that. */
static __always_inline bool has_pass(const struct packet *packet)
{
	struct pf_pass *pass = bpf_map_lookup_elem(&passes, &packet->pass);
	const __u64 digest = flow_digest(&packet->flow);

	if (!pass || (pass->bound_to && pass->bound_to != digest) || !owner_is_admitted(pass->owner) ||
	    bpf_ktime_get_ns() > pass->noted_ns + PASS_LIFETIME_SECONDS * NS_PER_SECOND)
		return false;
	pass->bound_to = digest;
	record_flow(packet, pass->owner);
	return true;
}

static __always_inline bool is_within(__u32 value, __u32 centre, __u32 window)
{
	return value - centre + window <= 2 * window;
}

/* For what no pass notes: the tail of a segmented burst, and ACKs and resets that the kernel makes. */
static __always_inline bool continues_flow(const struct packet *packet)
{
	const struct pf_flow *flow = packet->syn ? NULL : bpf_map_lookup_elem(&flows, &packet->flow);
	const __u32 seq = bpf_ntohl(packet->pass.seq);

	if (!flow || !owner_is_admitted(flow->owner))
		return false;
	if (!packet->has_ack)
		return is_within(seq, flow->next_seq, RESET_WINDOW);
	return is_within(seq, flow->next_seq, FLOW_WINDOW) &&
	       is_within(bpf_ntohl(packet->pass.ack), flow->ack, FLOW_WINDOW);
}
