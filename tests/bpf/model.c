#include "model.h"

#include <string.h>

enum { TAG_LIMIT = 8, NO_PORT = 0 };

static unsigned word_at(const uint8_t *bytes)
{
	return (unsigned)bytes[0] << 8 | bytes[1];
}

static bool guards(const struct destination *destination, unsigned protocol, unsigned port)
{
	if (!destination->ports[0])
		return port != 53 && port != 123;
	if (port == NO_PORT)
		return protocol != IPPROTO_ICMP && protocol != IPPROTO_ICMPV6;
	EACH (listed, destination->ports)
		if (*listed == port)
			return true;
	return false;
}

static bool drops_packet(const struct destinations *destinations, unsigned version, const uint8_t *ip,
			 size_t size)
{
	struct in6_addr to = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

	if ((version != 4 && version != 6) || size < (version == 4 ? 20 : 40))
		return false;
	if (version == 4)
		memcpy(to.s6_addr + 12, ip + 16, 4);
	else
		memcpy(&to, ip + 24, 16);

	const size_t header = version == 4 ? (ip[0] & 15U) * 4 : 40;
	const unsigned protocol = ip[version == 4 ? 9 : 6];
	const bool whole = version == 6 || (header >= 20 && (word_at(ip + 6) & 0x3fff) == 0);
	const bool has_port =
		whole && (protocol == IPPROTO_TCP || protocol == IPPROTO_UDP) && size >= header + 4;

	for (size_t i = 0; i < destinations->count; i++)
		if (memcmp(&destinations->items[i].address, &to, sizeof(to)) == 0)
			return guards(&destinations->items[i], protocol,
				      has_port ? word_at(ip + header + 2) : NO_PORT);
	return false;
}

bool model_drops(const struct destinations *destinations, const struct frame *frame)
{
	size_t at = 12;

	if (frame->no_ethernet)
		return drops_packet(destinations, frame->bytes[0] >> 4, frame->bytes, frame->size);
	for (unsigned tags = 0; tags <= TAG_LIMIT; tags++) {
		if (at + 4 > frame->size)
			return false;

		const unsigned type = word_at(frame->bytes + at);

		if (type == 0x8100 || type == 0x88a8 || type == 0x9100)
			at += 4;
		else if (type < 0x600 && word_at(frame->bytes + at + 2) == 0xaaaa)
			at += 8;
		else
			return drops_packet(destinations,
					    type == 0x0800   ? 4
					    : type == 0x86dd ? 6
							     : 0,
					    frame->bytes + at + 2, frame->size - at - 2);
	}
	return true;
}
