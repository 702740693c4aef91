/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* Is this destination guarded? The one rule that all programs share. */
#pragma once

#include <linux/in.h>
#include <linux/in6.h>

#include "maps.h"

enum { PORT_DNS = 53, PORT_NTP = 123 };

static __always_inline struct pf_address mapped_address(__be32 ipv4)
{
	return (struct pf_address){{0, 0, bpf_htonl(0xffff), ipv4}};
}

/* All that ordinary traffic runs: one comparison, however many destinations there are. */
static __always_inline bool may_be_guarded(__be32 last_word)
{
	return config.last_words[pf_slot(last_word, config.multiplier)] == last_word;
}

/* The destination's place in the config, or -1. A global function, so that the verifier walks its loop only
 * once. Those take nothing but scalars here: a context argument would need the kernel's BTF. */
__noinline int find_destination(__be32 word0, __be32 word1, __be32 word2, __be32 word3)
{
	for (__u32 i = 0; i < PF_DESTINATION_LIMIT && i < config.destination_count; i++) {
		const volatile __be32 *words = config.destinations[i].address.words;

		if (words[0] == word0 && words[1] == word1 && words[2] == word2 && words[3] == word3)
			return (int)i;
	}
	return -1;
}

static __always_inline __u32 index_of(const struct pf_address *address)
{
	return (__u32)find_destination(address->words[0], address->words[1], address->words[2],
				       address->words[3]);
}

/* A port of 0 is one that cannot be told, and that is never taken for an open one. */
__noinline int guards_port(__u64 index, __u32 protocol, __u32 port)
{
	if (index >= PF_DESTINATION_LIMIT)
		return false;

	const volatile __be16 *ports = config.destinations[index].ports;

	if (!ports[0])
		return port != bpf_htons(PORT_DNS) && port != bpf_htons(PORT_NTP);
	if (!port)
		return protocol != IPPROTO_ICMP && protocol != IPPROTO_ICMPV6;
	for (__u32 i = 0; i < PF_PORT_LIMIT; i++)
		if (ports[i] == port)
			return true;
	return false;
}

/* The index is 64 bits wide here and above, or older verifiers lose its bound when it is widened. */
__noinline int is_proxied(__u64 index)
{
	return index < PF_DESTINATION_LIMIT && config.destinations[index].proxied;
}

static __always_inline bool is_guarded(const struct pf_address *address, __u32 protocol, __be16 port)
{
	return guards_port(index_of(address), protocol, port);
}
