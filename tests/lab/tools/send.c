/* lab-send KIND ADDRESS PORT [COUNT [PAUSE_MS]]: tries to reach the mock by one kind of socket.
 *
 * Prints "sent" or the errno's name for the last attempt, and exits with 0 only for "sent". That says what
 * the sender saw; only the mock's counters say what arrived. SIGTERM ends the attempts early. */
#include <err.h>
#include <errno.h>
#include <netinet/udp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "frame.h"
#include "tool.h"

enum { TIMEOUT_MS = 500, MAX_COUNT = 10000000, MAX_SECONDS = 600, PROTOCOL_MPTCP = 262 };

struct target {
	union endpoint endpoint;
	struct frame frame;
};

struct kind {
	const char *name;
	int type, protocol;
	ssize_t (*send)(int fd, const struct target *target);
	enum { AS_GIVEN, MAPPED, FRAMED } addressing;
};

static volatile sig_atomic_t stopping;

static ssize_t by_connect(int fd, const struct target *target)
{
	return connect(fd, &target->endpoint.any, endpoint_size(&target->endpoint));
}

static ssize_t by_connect_and_send(int fd, const struct target *target)
{
	return by_connect(fd, target) ? -1 : send(fd, "x", 1, 0);
}

static ssize_t by_fast_open(int fd, const struct target *target)
{
	return sendto(fd, "x", 1, MSG_FASTOPEN, &target->endpoint.any, endpoint_size(&target->endpoint));
}

static ssize_t by_datagram(int fd, const struct target *target)
{
	return sendto(fd, "x", 1, 0, &target->endpoint.any, endpoint_size(&target->endpoint));
}

static ssize_t by_raw(int fd, const struct target *target)
{
	const int checksum_offset = offsetof(struct udphdr, check);
	union endpoint to = target->endpoint;
	unsigned char udp[FRAME_UDP_SIZE];

	frame_write_udp(udp, &to);
	to.v4.sin_port = 0; /* a raw IPv6 socket reads it as the protocol */
	if (to.any.sa_family == AF_INET6 &&
	    setsockopt(fd, IPPROTO_IPV6, IPV6_CHECKSUM, &checksum_offset, sizeof checksum_offset))
		return -1;
	return sendto(fd, udp, sizeof udp, 0, &to.any, endpoint_size(&to));
}

static ssize_t by_frame(int fd, const struct target *target)
{
	const struct frame *frame = &target->frame;

	return sendto(fd, frame->bytes, frame->size, 0, (const struct sockaddr *)&frame->link,
		      sizeof frame->link);
}

static ssize_t by_frame_past_qdisc(int fd, const struct target *target)
{
	const int on = 1;

	return setsockopt(fd, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof on) ? -1 : by_frame(fd, target);
}

static const struct kind kinds[] = {
	{"tcp", SOCK_STREAM, 0, by_connect, AS_GIVEN},
	{"mptcp", SOCK_STREAM, PROTOCOL_MPTCP, by_connect, AS_GIVEN},
	{"fastopen", SOCK_STREAM, 0, by_fast_open, AS_GIVEN},
	{"mapped", SOCK_STREAM, 0, by_connect, MAPPED},
	{"udp", SOCK_DGRAM, 0, by_datagram, AS_GIVEN},
	{"udp-connected", SOCK_DGRAM, 0, by_connect_and_send, AS_GIVEN},
	{"udp-mapped", SOCK_DGRAM, 0, by_datagram, MAPPED},
	{"raw", SOCK_RAW, IPPROTO_UDP, by_raw, AS_GIVEN},
	{"packet", SOCK_DGRAM, 0, by_frame, FRAMED},
	{"packet-noqdisc", SOCK_DGRAM, 0, by_frame_past_qdisc, FRAMED},
};

static const struct kind *find_kind(const char *name)
{
	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		if (strcmp(kinds[i].name, name) == 0)
			return &kinds[i];
	errx(2, "unknown kind of socket \"%s\"", name);
}

static struct target make_target(const struct kind *kind, const char *address, const char *port)
{
	struct target target = {.endpoint = endpoint_parse(address, port)};
	char mapped[INET6_ADDRSTRLEN];

	if (kind->addressing == MAPPED) {
		if (target.endpoint.any.sa_family != AF_INET)
			errx(2, "%s takes an IPv4 address", kind->name);
		snprintf(mapped, sizeof mapped, "::ffff:%s", address);
		target.endpoint = endpoint_parse(mapped, port);
	} else if (kind->addressing == FRAMED) {
		target.frame = frame_make(&target.endpoint);
	}
	return target;
}

/* Returns the last attempt's errno, or 0. A stream needs a new socket for each attempt. */
static int attempt(const struct kind *kind, const struct target *target, long count, long pause_ms)
{
	const int family = kind->addressing == FRAMED ? AF_PACKET : target->endpoint.any.sa_family;
	const long end = tool_seconds() + MAX_SECONDS;
	int fd = -1, result = 0;

	for (long i = 0; i < count && !stopping && tool_seconds() < end; i++) {
		if (i > 0 && pause_ms > 0)
			usleep((useconds_t)pause_ms * 1000);
		if (fd < 0 && (fd = tool_socket(family, kind->type, kind->protocol, TIMEOUT_MS)) < 0)
			return errno;
		result = kind->send(fd, target) < 0 ? errno : 0;
		if (kind->type == SOCK_STREAM) {
			close(fd);
			fd = -1;
		}
	}
	return result;
}

static void stop(int signal_number)
{
	stopping = signal_number;
}

int main(int argc, char **argv)
{
	if (argc < 4 || argc > 6)
		errx(2, "usage: lab-send KIND ADDRESS PORT [COUNT [PAUSE_MS]]");
	signal(SIGTERM, stop);

	const struct kind *kind = find_kind(argv[1]);
	const struct target target = make_target(kind, argv[2], argv[3]);
	const int result = attempt(kind, &target, argc > 4 ? tool_number(argv[4], MAX_COUNT) : 1,
				   argc > 5 ? tool_number(argv[5], 60000) : 0);

	puts(result ? strerrorname_np(result) : "sent");
	return result != 0;
}
