/* What the lab's tools share. They are test fixtures: on bad input they print why, and exit with 2. */
#pragma once

#include <netinet/in.h>
#include <stdint.h>
#include <sys/socket.h>

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

union endpoint endpoint_parse(const char *address, const char *port);
socklen_t endpoint_size(const union endpoint *endpoint);

long tool_number(const char *text, long limit);
/* A socket whose calls give up after that long; -1 and errno on failure. */
int tool_socket(int family, int type, int protocol, long timeout_ms);
void tool_raise_file_limit(void);
long tool_seconds(void);
