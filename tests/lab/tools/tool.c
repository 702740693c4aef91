#include "tool.h"

#include <arpa/inet.h>
#include <err.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

union endpoint endpoint_parse(const char *address, const char *port)
{
	const in_port_t number = htons((in_port_t)tool_number(port, UINT16_MAX));
	union endpoint v4 = {.v4 = {.sin_family = AF_INET, .sin_port = number}};
	union endpoint v6 = {.v6 = {.sin6_family = AF_INET6, .sin6_port = number}};

	if (inet_pton(AF_INET, address, &v4.v4.sin_addr) == 1)
		return v4;
	if (inet_pton(AF_INET6, address, &v6.v6.sin6_addr) != 1)
		errx(2, "\"%s\" is not an IP address", address);
	if (IN6_IS_ADDR_LINKLOCAL(&v6.v6.sin6_addr))
		v6.v6.sin6_scope_id = if_nametoindex("eth0");
	return v6;
}

socklen_t endpoint_size(const union endpoint *endpoint)
{
	return endpoint->any.sa_family == AF_INET ? sizeof endpoint->v4 : sizeof endpoint->v6;
}

long tool_number(const char *text, long limit)
{
	char *end;
	const long number = strtol(text, &end, 10);

	if (end == text || *end || number < 0 || number > limit)
		errx(2, "\"%s\" is not a number from 0 to %ld", text, limit);
	return number;
}

int tool_socket(int family, int type, int protocol, long timeout_ms)
{
	const struct timeval limit = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
	const int fd = socket(family, type, protocol);

	if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) ||
			setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit)))
		err(2, "setting a timeout");
	return fd;
}

void tool_raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		err(2, "getrlimit");
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit))
		err(2, "setrlimit");
}

long tool_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}
