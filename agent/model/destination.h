/* An address to guard, with the ports that count. */
#pragma once

#include <arpa/inet.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

enum { DESTINATION_LIMIT = 16, DESTINATION_PORT_LIMIT = 8, DESTINATION_TEXT_SIZE = 128 };

struct destination {
	/* IPv4 is held as ::ffff:a.b.c.d, so that both spellings are one destination. */
	struct in6_addr address;
	/* In host order, and ended by 0 unless full. With none, all but DNS (53) and NTP (123) is guarded. */
	uint16_t ports[DESTINATION_PORT_LIMIT];
};

struct destinations {
	struct destination items[DESTINATION_LIMIT];
	size_t count;
};

int address_parse(const char *text, struct in6_addr *address);
struct in6_addr address_from_ipv4(struct in_addr ipv4);
struct in_addr address_to_ipv4(const struct in6_addr *address);
/* Returns `text`. */
const char *address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN]);

size_t destination_port_count(const struct destination *destination);
int destination_add_port(struct destination *destination, int64_t port);
/* Reads "ADDRESS", "ADDRESS:PORT,PORT" or "[IPV6]:PORT,PORT". */
int destination_parse(const char *text, struct destination *destination);
/* Writes what destination_parse reads. Returns `text`. */
const char *destination_format(const struct destination *destination, char text[DESTINATION_TEXT_SIZE]);

/* Adds a destination, or widens the one with its address. */
int destinations_add(struct destinations *destinations, const struct destination *destination);
int destinations_add_text(struct destinations *destinations, const char *text);
