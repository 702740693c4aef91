/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* fence: the boundary. On each uplink, after every NAT, it drops a packet to a guarded destination unless
 * the node or an exempt pod is proved to have sent it. */
#pragma once

#include <linux/pkt_cls.h>

#include "flow.h"
#include "tally.h"

enum {
	/* "Not decided here", on tcx and on clsact alike: later programs still run. */
	LET_BY = TC_ACT_UNSPEC,
	DROP = TC_ACT_SHOT,
};

/* From <sys/socket.h>, which a BPF program cannot include. */
enum { FAMILY_INET = 2, FAMILY_INET6 = 10, TYPE_STREAM = 1 };

enum {
	TAG_LIMIT = 8,
	VLAN_TAG_SIZE = 4,
	SNAP_HEADER_SIZE = 8,
	SNAP_ADDRESSES = 0xaaaa,
};

enum judgement { ADMITTED, OBSERVED, STRAY, DENIED };

/* The kernel's own sockets for ACKs and resets are raw ones, and a pod's namespace has them too. */
static __always_inline bool has_stream_socket(struct __sk_buff *skb)
{
	struct bpf_sock *common = skb->sk;
	const struct bpf_sock *socket = common ? bpf_sk_fullsock(common) : NULL;

	return socket && socket->type == TYPE_STREAM;
}

/* A packet socket or a tap may be relaying for a pod, so it proves nothing about its owner. */
static __always_inline bool has_ip_socket(struct __sk_buff *skb)
{
	const struct bpf_sock *socket = skb->sk;

	return socket && (socket->family == FAMILY_INET || socket->family == FAMILY_INET6) &&
	       bpf_skb_cgroup_id(skb);
}

/* A packet that came in by no device: the node's, or that of a hostNetwork, macvlan or ipvlan pod. */
static __always_inline enum judgement judge_local(struct __sk_buff *skb, const struct packet *packet,
						  struct sender sender)
{
	const bool connected = packet->is_tcp && has_stream_socket(skb);

	if (sender.pod && sender.role == PF_ROLE_GUARDED)
		return DENIED;
	if (!sender.pod && packet->is_tcp && !packet->syn && !connected)
		return continues_flow(packet) ? ADMITTED : STRAY;
	if (!sender.pod && !has_ip_socket(skb))
		return DENIED;
	if (connected)
		record_flow(packet, sender.pod);
	/* refuse has counted an observed pod's connection already. */
	return sender.role == PF_ROLE_OBSERVED && !connected ? OBSERVED : ADMITTED;
}

static __always_inline int carry_out(enum judgement judgement, const struct packet *packet, __u64 pod)
{
	struct pf_report report = {
		.source = {.cgroup = pod, .ifindex = packet->flow.ifindex},
		.attempt = {.address = packet->flow.destination, .port = packet->flow.destination_port},
	};

	if (judgement == ADMITTED)
		return LET_BY;
	if (judgement == STRAY) {
		struct pf_totals *all = find_totals();

		if (all)
			__sync_fetch_and_add(&all->stray, 1);
		return config.observe ? LET_BY : DROP;
	}
	if (judgement == OBSERVED || config.observe) {
		count_stopped(&report, PF_LAYER_FENCE, PF_WOULD_DENY);
		return LET_BY;
	}
	count_stopped(&report, PF_LAYER_FENCE, PF_DENIED);
	return DROP;
}

static __noinline int judge_packet(struct __sk_buff *skb, const struct packet *packet)
{
	struct sender sender = {0};
	enum judgement judgement = DENIED;

	if (!packet->flow.ifindex) {
		sender = find_sender(BY_SOCKET, skb);
		judgement = judge_local(skb, packet, sender);
	} else if (packet->is_tcp && (has_pass(packet) || continues_flow(packet))) {
		judgement = ADMITTED;
	}
	return carry_out(judgement, packet, sender.pod);
}

static __noinline int examine_packet(struct __sk_buff *skb, __u32 offset, __be16 ethertype)
{
	struct packet packet = {.flow.ifindex = skb->ingress_ifindex};

	if (!read_packet(skb, offset, ethertype, &packet) || !packet_is_guarded(&packet))
		return LET_BY;
	return judge_packet(skb, &packet);
}

/* Steps over VLAN tags and SNAP headers, which a receiver may strip in any number. */
static __noinline int examine_frame(struct __sk_buff *skb)
{
	__u32 offset = ETH_HLEN - sizeof(__be16);

	for (int tags = 0; tags <= TAG_LIMIT; tags++) {
		__be16 words[2];

		if (bpf_skb_load_bytes(skb, offset, words, sizeof(words)) < 0)
			return LET_BY;

		const __u16 type = bpf_ntohs(words[0]);

		if (type == ETH_P_8021Q || type == ETH_P_8021AD || type == ETH_P_QINQ1)
			offset += VLAN_TAG_SIZE;
		else if (type < ETH_P_802_3_MIN && words[1] == SNAP_ADDRESSES)
			offset += SNAP_HEADER_SIZE;
		else
			return examine_packet(skb, offset + sizeof(__be16), words[0]);
	}

	/* No real network nests so deep, and the destination is out of sight. */
	const struct packet hidden = {.flow.ifindex = skb->ingress_ifindex};

	return judge_packet(skb, &hidden);
}

SEC("tc")
int podfence_fence(struct __sk_buff *skb)
{
	const struct ethhdr *frame = (const struct ethhdr *)(long)skb->data;

	if ((const __u8 *)(frame + 1) <= (const __u8 *)(long)skb->data_end &&
	    is_ordinary(skb, ETH_HLEN, frame->h_proto))
		return LET_BY;
	return examine_frame(skb);
}

static __always_inline __be16 ethertype_of(__u8 first_byte)
{
	return first_byte >> 4 == 6 ? bpf_htons(ETH_P_IPV6) : first_byte >> 4 == 4 ? bpf_htons(ETH_P_IP) : 0;
}

/* For devices with no Ethernet header, such as tunnels. */
SEC("tc")
int podfence_fence_ip(struct __sk_buff *skb)
{
	const __u8 *data = (const __u8 *)(long)skb->data;
	__u8 first_byte;

	if (data + 1 <= (const __u8 *)(long)skb->data_end && is_ordinary(skb, 0, ethertype_of(*data)))
		return LET_BY;
	if (bpf_skb_load_bytes(skb, 0, &first_byte, sizeof(first_byte)) < 0)
		return LET_BY;
	return examine_packet(skb, 0, ethertype_of(first_byte));
}
