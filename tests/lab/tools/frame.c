#include "frame.h"

#include <arpa/inet.h>
#include <err.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { SOURCE_PORT = 40000, DISCARD_PORT = 9, HOP_LIMIT = 64, ARP_TRIES = 500 };

static struct sockaddr_in find_gateway(char device[IFNAMSIZ])
{
	FILE *routes = fopen("/proc/net/route", "r");
	char line[256], destination[9], gateway[9];

	while (routes && fgets(line, sizeof line, routes)) {
		if (sscanf(line, "%15s %8s %8s", device, destination, gateway) == 3 &&
		    strcmp(destination, "00000000") == 0) {
			fclose(routes);
			return (struct sockaddr_in){.sin_family = AF_INET,
						    .sin_port = htons(DISCARD_PORT),
						    .sin_addr = {(in_addr_t)strtoul(gateway, NULL, 16)}};
		}
	}
	errx(2, "there is no default route");
}

/* In the lab one gateway serves both families, so ARP finds it for both. */
static struct sockaddr_ll find_link(uint16_t protocol)
{
	struct sockaddr_ll link = {
		.sll_family = AF_PACKET, .sll_protocol = htons(protocol), .sll_halen = ETH_ALEN};
	struct arpreq entry = {0};
	const union endpoint gateway = {.v4 = find_gateway(entry.arp_dev)};
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);

	entry.arp_pa = gateway.any;
	for (int tries = 0; ioctl(fd, SIOCGARP, &entry) || !(entry.arp_flags & ATF_COM); tries++) {
		if (tries == ARP_TRIES)
			errx(2, "the gateway does not answer ARP");
		sendto(fd, "", 0, 0, &gateway.any, sizeof gateway.v4);
		usleep(10000);
	}
	close(fd);
	link.sll_ifindex = (int)if_nametoindex(entry.arp_dev);
	memcpy(link.sll_addr, entry.arp_ha.sa_data, ETH_ALEN);
	return link;
}

/* Connecting a datagram socket to a documentation address picks a source, and sends nothing. */
static union endpoint find_source(sa_family_t family)
{
	union endpoint self = endpoint_parse(family == AF_INET ? "192.0.2.1" : "2001:db8::1", "9");
	socklen_t size = endpoint_size(&self);
	const int fd = socket(family, SOCK_DGRAM, 0);

	if (connect(fd, &self.any, size) || getsockname(fd, &self.any, &size))
		err(2, "finding a source address");
	close(fd);
	return self;
}

uint16_t frame_checksum(const unsigned char *bytes, size_t size, uint32_t sum)
{
	for (size_t i = 0; i < size; i += 2)
		sum += (uint32_t)(bytes[i] << 8 | bytes[i + 1]);
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return htons((uint16_t)~sum);
}

void frame_write_udp(unsigned char udp[FRAME_UDP_SIZE], const union endpoint *to)
{
	const struct udphdr header = {
		.source = htons(SOURCE_PORT), .dest = to->v4.sin_port, .len = htons(FRAME_UDP_SIZE)};

	memcpy(udp, &header, sizeof header);
}

static void write_v4(struct frame *frame, const union endpoint *from, const union endpoint *to)
{
	struct iphdr header = {.version = 4,
			       .ihl = sizeof header / 4,
			       .tot_len = htons(sizeof header + FRAME_UDP_SIZE),
			       .ttl = HOP_LIMIT,
			       .protocol = IPPROTO_UDP,
			       .saddr = from->v4.sin_addr.s_addr,
			       .daddr = to->v4.sin_addr.s_addr};

	memcpy(frame->bytes, &header, sizeof header);
	header.check = frame_checksum(frame->bytes, sizeof header, 0);
	memcpy(frame->bytes, &header, sizeof header);
	frame_write_udp(frame->bytes + sizeof header, to);
	frame->size = sizeof header + FRAME_UDP_SIZE;
}

static void write_v6(struct frame *frame, const union endpoint *from, const union endpoint *to)
{
	const size_t addresses = offsetof(struct ip6_hdr, ip6_src);
	struct ip6_hdr header = {.ip6_src = from->v6.sin6_addr, .ip6_dst = to->v6.sin6_addr};
	uint16_t sum;

	header.ip6_vfc = 6 << 4;
	header.ip6_plen = htons(FRAME_UDP_SIZE);
	header.ip6_nxt = IPPROTO_UDP;
	header.ip6_hlim = HOP_LIMIT;
	memcpy(frame->bytes, &header, sizeof header);
	frame_write_udp(frame->bytes + sizeof header, to);
	frame->size = sizeof header + FRAME_UDP_SIZE;
	sum = frame_checksum(frame->bytes + addresses, frame->size - addresses, IPPROTO_UDP + FRAME_UDP_SIZE);
	memcpy(frame->bytes + sizeof header + offsetof(struct udphdr, check), &sum, sizeof sum);
}

struct frame frame_make(const union endpoint *to)
{
	const sa_family_t family = to->any.sa_family;
	const union endpoint from = find_source(family);
	struct frame frame = {.link = find_link(family == AF_INET ? ETHERTYPE_IP : ETHERTYPE_IPV6)};

	(family == AF_INET ? write_v4 : write_v6)(&frame, &from, to);
	return frame;
}
