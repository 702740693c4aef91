/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* Reading a packet from its own bytes: a packet socket can make skb->protocol and the header offsets say
 * anything. */
#pragma once

#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/tcp.h>

#include "rule.h"

enum {
	/* "More fragments" and the offset. */
	IPV4_FRAGMENT_BITS = 0x3fff,
	/* Where Linux puts the timestamp among the TCP options. */
	TIMESTAMP_OFFSET = 4,
	SYN_TIMESTAMP_OFFSET = 8,
};

struct packet {
	struct pf_flow_key flow;
	__u8 protocol;
	/* The rest is set only for a whole TCP segment. */
	bool is_tcp, syn, has_ack;
	struct pf_pass_key pass;
	__u32 next_seq;
};

static __always_inline void read_tcp(struct __sk_buff *skb, __u32 offset, struct packet *packet)
{
	struct tcphdr tcp;

	if (bpf_skb_load_bytes(skb, offset, &tcp, sizeof(tcp)) < 0)
		return;

	const __u32 length = tcp.doff * 4U;
	const __u32 timestamp = sizeof(tcp) + (tcp.syn ? SYN_TIMESTAMP_OFFSET : TIMESTAMP_OFFSET);

	packet->is_tcp = true;
	packet->syn = tcp.syn;
	packet->has_ack = tcp.ack;
	packet->pass.seq = tcp.seq;
	packet->pass.ack = tcp.ack_seq;
	packet->next_seq = bpf_ntohl(tcp.seq) + (skb->len - offset - length) + tcp.syn + tcp.fin;
	if (timestamp + sizeof(__be32) <= length)
		bpf_skb_load_bytes(skb, offset + timestamp, &packet->pass.timestamp, sizeof(__be32));
}

/* Ports are read only where they directly follow the header of an unfragmented packet. Elsewhere they stay
 * 0, so that no fragment or extension header can pass as DNS. False if the packet names no destination. */
static __always_inline bool read_packet(struct __sk_buff *skb, __u32 offset, __be16 ethertype,
					struct packet *packet)
{
	if (ethertype == bpf_htons(ETH_P_IP)) {
		struct iphdr ip;

		if (bpf_skb_load_bytes(skb, offset, &ip, sizeof(ip)) < 0)
			return false;
		packet->flow.source = mapped_address(ip.saddr);
		packet->flow.destination = mapped_address(ip.daddr);
		packet->protocol = ip.protocol;
		if (ip.frag_off & bpf_htons(IPV4_FRAGMENT_BITS) || ip.ihl * 4U < sizeof(ip))
			return true;
		offset += ip.ihl * 4U;
	} else {
		struct ipv6hdr ip;

		if (ethertype != bpf_htons(ETH_P_IPV6) ||
		    bpf_skb_load_bytes(skb, offset, &ip, sizeof(ip)) < 0)
			return false;
		__builtin_memcpy(&packet->flow.source, &ip.saddr, sizeof(ip.saddr));
		__builtin_memcpy(&packet->flow.destination, &ip.daddr, sizeof(ip.daddr));
		packet->protocol = ip.nexthdr;
		offset += sizeof(ip);
	}
	if (packet->protocol == IPPROTO_TCP || packet->protocol == IPPROTO_UDP)
		bpf_skb_load_bytes(skb, offset, &packet->flow.source_port, 2 * sizeof(__be16));
	if (packet->protocol == IPPROTO_TCP)
		read_tcp(skb, offset, packet);
	return true;
}

static __always_inline bool packet_is_guarded(const struct packet *packet)
{
	return is_guarded(&packet->flow.destination, packet->protocol, packet->flow.destination_port);
}

/* The fast path, with no helper and no map: true for a plain IP packet to an address that is not guarded. */
static __always_inline bool is_ordinary(const struct __sk_buff *skb, __u32 offset, __be16 ethertype)
{
	const __u8 *header = (const __u8 *)(long)skb->data + offset, *end = (const __u8 *)(long)skb->data_end;

	if (ethertype == bpf_htons(ETH_P_IP))
		return header + sizeof(struct iphdr) <= end &&
		       !may_be_guarded(((const struct iphdr *)header)->daddr);
	return ethertype == bpf_htons(ETH_P_IPV6) && header + sizeof(struct ipv6hdr) <= end &&
	       !may_be_guarded(((const struct ipv6hdr *)header)->daddr.in6_u.u6_addr32[3]);
}
