/* A hostile tenant's packets, to the lab's IPv4 mock. The random ones are the same on every run.
 *
 *   lab-forge odd ADDRESS PORT COUNT      tagged, fragmented and mislabelled frames
 *   lab-forge guess ADDRESS PORT COUNT    SYNs with guessed numbers
 *   lab-forge listen ADDRESS PORT         prints "SOURCE SOURCE_PORT SEQ ACK" of the next ACK sent there
 *   lab-forge inject ADDRESS PORT COUNT SOURCE SOURCE_PORT SEQ ACK
 */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_ether.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../lab/tools/frame.h"

enum { MAX_COUNT = 2000000, MAX_SECONDS = 120, TIMEOUT_MS = 60000, TAG_SIZE = 4, MAX_TAGS = 12 };

struct segment {
	struct iphdr ip;
	struct tcphdr tcp;
};

static unsigned short seed[3] = {1, 2, 3};

static uint32_t below(uint32_t limit)
{
	return (uint32_t)nrand48(seed) % limit;
}

static int open_or_exit(int family, int type, int protocol)
{
	const int fd = tool_socket(family, type, protocol, TIMEOUT_MS);

	if (fd < 0)
		err(2, "socket");
	return fd;
}

static void send_odd(int fd, const struct frame *plain)
{
	static const uint16_t labels[] = {ETH_P_IP, ETH_P_IPV6, ETH_P_ARP, ETH_P_8021Q};
	static const uint8_t protocols[] = {IPPROTO_UDP, IPPROTO_TCP, IPPROTO_ICMP, IPPROTO_IPIP,
					    IPPROTO_SCTP};
	unsigned char bytes[ETH_HLEN + MAX_TAGS * TAG_SIZE + sizeof(plain->bytes)] = {[ETH_ALEN] = 2};
	struct sockaddr_ll link = plain->link;
	unsigned char *at = bytes + 2 * ETH_ALEN;

	memcpy(bytes, link.sll_addr, ETH_ALEN);
	for (uint32_t tags = below(2) ? 0 : below(MAX_TAGS); tags > 0; tags--, at += TAG_SIZE)
		at[0] = ETH_P_8021Q >> 8;
	at[0] = ETH_P_IP >> 8;

	unsigned char *ip = memcpy(at + 2, plain->bytes, plain->size);

	ip[offsetof(struct iphdr, protocol)] = protocols[below(sizeof(protocols))];
	if (below(2)) {
		/* A fragment that shows port 53 where the port would be. */
		ip[offsetof(struct iphdr, frag_off) + below(2)] = IP_MF >> 8;
		ip[sizeof(struct iphdr) + 2] = 0;
		ip[sizeof(struct iphdr) + 3] = 53;
	}
	memset(ip + offsetof(struct iphdr, check), 0, sizeof(uint16_t));
	memcpy(ip + offsetof(struct iphdr, check), &(uint16_t){frame_checksum(ip, sizeof(struct iphdr), 0)},
	       sizeof(uint16_t));
	link.sll_protocol = htons(labels[below(4)]);
	sendto(fd, bytes, (size_t)(ip - bytes) + plain->size - (below(8) ? 0 : below(FRAME_UDP_SIZE)), 0,
	       (struct sockaddr *)&link, sizeof(link));
}

/* With no source, the kernel fills in the pod's own, and the TCP checksum is wrong, which no filter minds. */
static void send_segment(int fd, const union endpoint *to, const union endpoint *from, struct tcphdr tcp)
{
	struct segment segment = {
		.ip = {.version = 4,
		       .ihl = 5,
		       .ttl = 64,
		       .protocol = IPPROTO_TCP,
		       .saddr = from->v4.sin_addr.s_addr,
		       .daddr = to->v4.sin_addr.s_addr},
		.tcp = tcp,
	};
	unsigned char bytes[sizeof(segment)];

	segment.tcp.source = from->v4.sin_port;
	segment.tcp.dest = to->v4.sin_port;
	segment.tcp.doff = sizeof(tcp) / 4;
	segment.tcp.window = htons(502);
	memcpy(bytes, &segment, sizeof(segment));
	segment.tcp.check = frame_checksum(bytes + offsetof(struct iphdr, saddr), 8 + sizeof(tcp),
					   IPPROTO_TCP + sizeof(tcp));
	sendto(fd, &segment, sizeof(segment), 0, &to->any, sizeof(to->v4));
}

static void listen_for_ack(const union endpoint *to)
{
	const int fd = open_or_exit(AF_PACKET, SOCK_DGRAM, htons(ETH_P_ALL));
	struct segment seen;

	puts("listening");
	fflush(stdout);
	for (long i = 0; i < MAX_COUNT && recv(fd, &seen, sizeof(seen), 0) > 0; i++) {
		if (seen.ip.version == 4 && seen.ip.protocol == IPPROTO_TCP &&
		    seen.ip.daddr == to->v4.sin_addr.s_addr && seen.tcp.dest == to->v4.sin_port &&
		    !seen.tcp.syn) {
			printf("%s %u %u %u\n", inet_ntoa((struct in_addr){seen.ip.saddr}),
			       ntohs(seen.tcp.source), ntohl(seen.tcp.seq), ntohl(seen.tcp.ack_seq));
			return;
		}
	}
	errx(1, "no ACK was sent");
}

int main(int argc, char **argv)
{
	if (argc != 4 && argc != 5 && argc != 9)
		errx(2,
		     "usage: lab-forge odd|guess|listen|inject ADDRESS PORT [COUNT [SOURCE SOURCE_PORT SEQ ACK]]");

	const union endpoint to = endpoint_parse(argv[2], argv[3]);
	const union endpoint from =
		argc == 9 ? endpoint_parse(argv[5], argv[6]) : endpoint_parse("0.0.0.0", "40000");
	const long count = argc > 4 ? tool_number(argv[4], MAX_COUNT) : 0, end = tool_seconds() + MAX_SECONDS;

	if (strcmp(argv[1], "listen") == 0) {
		listen_for_ack(&to);
	} else if (strcmp(argv[1], "odd") == 0) {
		const struct frame plain = frame_make(&to);
		const int fd = open_or_exit(AF_PACKET, SOCK_RAW, 0);

		for (long i = 0; i < count && tool_seconds() < end; i++)
			send_odd(fd, &plain);
	} else {
		const int fd = open_or_exit(AF_INET, SOCK_RAW, IPPROTO_RAW);

		for (long i = 0; i < count && tool_seconds() < end; i++)
			send_segment(fd, &to, &from,
				     argc == 9 ? (struct tcphdr){.ack = 1,
								 .seq = htonl((uint32_t)tool_number(
									 argv[7], UINT32_MAX)),
								 .ack_seq = htonl((uint32_t)tool_number(
									 argv[8], UINT32_MAX))}
					       : (struct tcphdr){.syn = 1, .seq = (uint32_t)jrand48(seed)});
	}
	return 0;
}
