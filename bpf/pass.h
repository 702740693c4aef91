/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* pass: runs only in pods that may get through, and notes each TCP segment to a guarded destination so that
 * the fence knows it again after NAT. Segments to other places are never noted: their receiver could be a
 * tenant, who would then hold a valid pass. */
#pragma once

#include "packet.h"
#include "sender.h"

enum { SKB_ALLOWED = 1 };

SEC("cgroup_skb/egress")
int podfence_pass(struct __sk_buff *skb)
{
	const __be16 ethertype = (__be16)skb->protocol;

	if (is_ordinary(skb, 0, ethertype))
		return SKB_ALLOWED;

	struct packet packet = {0};

	if (read_packet(skb, 0, ethertype, &packet) && packet.is_tcp && packet_is_guarded(&packet)) {
		const struct pf_pass pass = {.owner = find_sender(BY_SOCKET, skb).pod,
					     .noted_ns = bpf_ktime_get_ns()};

		if (pass.owner)
			bpf_map_update_elem(&passes, &packet.pass, &pass, BPF_ANY);
	}
	return SKB_ALLOWED;
}
