/* A hand-made UDP packet for a packet socket, addressed to the default gateway's MAC. */
#pragma once

#include <linux/if_packet.h>

#include "tool.h"

enum { FRAME_UDP_SIZE = 8 };

struct frame {
	struct sockaddr_ll link;
	size_t size;
	unsigned char bytes[64];
};

struct frame frame_make(const union endpoint *to);
/* Writes the header of an empty datagram, without a checksum. */
void frame_write_udp(unsigned char udp[FRAME_UDP_SIZE], const union endpoint *to);
/* The Internet checksum, in network order, of an even number of bytes added to `sum`. */
uint16_t frame_checksum(const unsigned char *bytes, size_t size, uint32_t sum);
