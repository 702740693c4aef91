#include "model/destination.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

enum { IPV4_OFFSET = 12, PORT_DNS = 53, PORT_NTP = 123 };

struct in6_addr address_from_ipv4(struct in_addr ipv4)
{
	struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

	memcpy(address.s6_addr + IPV4_OFFSET, &ipv4, sizeof(ipv4));
	return address;
}

struct in_addr address_to_ipv4(const struct in6_addr *address)
{
	struct in_addr ipv4;

	memcpy(&ipv4, address->s6_addr + IPV4_OFFSET, sizeof(ipv4));
	return ipv4;
}

int address_parse(const char *text, struct in6_addr *address)
{
	struct in_addr ipv4;

	if (inet_pton(AF_INET, text, &ipv4) == 1)
		*address = address_from_ipv4(ipv4);
	else if (inet_pton(AF_INET6, text, address) != 1)
		return error_set(-EINVAL, "\"%s\" is not an IP address (names and ranges cannot be guarded)",
				 text);
	return 0;
}

const char *address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN])
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		inet_ntop(AF_INET, address->s6_addr + IPV4_OFFSET, text, INET6_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
	return text;
}

size_t destination_port_count(const struct destination *destination)
{
	size_t count = 0;

	while (count < DESTINATION_PORT_LIMIT && destination->ports[count])
		count++;
	return count;
}

int destination_add_port(struct destination *destination, int64_t port)
{
	if (port < 1 || port > UINT16_MAX)
		return error_set(-EINVAL, "%" PRId64 " is not a port: use 1 to 65535", port);
	EACH (slot, destination->ports) {
		if (*slot == 0 || *slot == port) {
			*slot = (uint16_t)port;
			return 0;
		}
	}
	return error_set(-E2BIG, "more than the limit of %d ports on one address", DESTINATION_PORT_LIMIT);
}

int destination_parse(const char *text, struct destination *result)
{
	struct destination destination = {0};
	char copy[DESTINATION_TEXT_SIZE], *address = copy, *ports = NULL;

	if (strlen(text) >= sizeof(copy))
		return error_set(-EINVAL, "\"%s\" is too long for a destination", text);
	TEXT_COPY(copy, text);
	if (*copy == '[' && (ports = strchr(copy, ']')) && (ports[1] == ':' || !ports[1])) {
		address++;
		*ports++ = '\0';
	} else {
		ports = strchr(copy, ':') == strrchr(copy, ':') ? strchr(copy, ':') : NULL;
	}
	if (ports && *ports)
		*ports++ = '\0';
	else
		ports = NULL;
	TRY(address_parse(address, &destination.address));
	for (char *port, *rest; (port = strsep(&ports, ","));) {
		const int64_t number = strtoll(port, &rest, 10);

		if (rest == port || *rest)
			return error_set(-EINVAL, "\"%s\" is not a port", port);
		TRY(destination_add_port(&destination, number));
	}
	*result = destination;
	return 0;
}

const char *destination_format(const struct destination *destination, char text[DESTINATION_TEXT_SIZE])
{
	const size_t ports = destination_port_count(destination);
	const bool bracketed = ports && !IN6_IS_ADDR_V4MAPPED(&destination->address);
	char address[INET6_ADDRSTRLEN];
	int used = snprintf(text, DESTINATION_TEXT_SIZE, bracketed ? "[%s]" : "%s",
			    address_format(&destination->address, address));

	for (size_t i = 0; i < ports; i++)
		used += snprintf(text + used, (size_t)(DESTINATION_TEXT_SIZE - used), "%c%u", i ? ',' : ':',
				 destination->ports[i]);
	return text;
}

static bool names_open_port(const struct destination *destination)
{
	EACH (port, destination->ports)
		if (*port == PORT_DNS || *port == PORT_NTP)
			return true;
	return false;
}

static int widen(struct destination *known, const struct destination *more)
{
	char text[INET6_ADDRSTRLEN];

	if (known->ports[0] && more->ports[0]) {
		for (size_t i = 0; i < destination_port_count(more); i++)
			TRY(destination_add_port(known, more->ports[i]));
		return 0;
	}
	if (names_open_port(known) || names_open_port(more))
		return error_set(-EINVAL,
				 "%s is guarded as a whole, which always leaves ports 53 and 123 open",
				 address_format(&known->address, text));
	memset(known->ports, 0, sizeof(known->ports));
	return 0;
}

int destinations_add(struct destinations *destinations, const struct destination *destination)
{
	for (size_t i = 0; i < destinations->count; i++)
		if (IN6_ARE_ADDR_EQUAL(&destinations->items[i].address, &destination->address))
			return widen(&destinations->items[i], destination);
	if (destinations->count == DESTINATION_LIMIT)
		return error_set(-E2BIG, "more than the limit of %d guarded addresses", DESTINATION_LIMIT);
	destinations->items[destinations->count++] = *destination;
	return 0;
}

int destinations_add_text(struct destinations *destinations, const char *text)
{
	struct destination destination;

	TRY(destination_parse(text, &destination));
	return destinations_add(destinations, &destination);
}
