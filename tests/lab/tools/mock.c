/* lab-mock PORT...: the mock metadata service, on TCP and UDP, on every address of both families.
 *
 * TCP: a request that ends in an empty line gets one HTTP answer. Anything else is an upload, and its
 * length is sent back when it ends. UDP: a datagram of two bytes or more is echoed. lab-send's are shorter,
 * because an echo to its closed socket would draw an ICMP error, which the counters would count. */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "tool.h"

enum { BACKLOG = 8192, BATCH = 256 };

struct source {
	int fd;
	void (*ready)(struct source *source);
	size_t received;
	uint32_t last_bytes;
	bool answered;
};

static const char answer[] = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 7\r\n"
			     "Connection: close\r\n\r\ni-mock\n";
static const uint32_t empty_line = 0x0d0a0d0a;
static unsigned char buffer[1 << 18];
static int epoll_fd;

static void watch(int fd, void (*ready)(struct source *source))
{
	struct source *source = malloc(sizeof *source);
	struct epoll_event event = {EPOLLIN, {.ptr = source}};

	if (!source || epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		err(2, "watching a socket");
	*source = (struct source){.fd = fd, .ready = ready};
}

static void read_stream(struct source *source)
{
	const ssize_t size = read(source->fd, buffer, sizeof buffer);

	if (size < 0 && errno == EAGAIN)
		return;
	if (size <= 0) {
		if (size == 0 && source->received && !source->answered)
			dprintf(source->fd, "%zu\n", source->received);
		close(source->fd);
		free(source);
		return;
	}
	source->received += (size_t)size;
	for (ssize_t i = size > 4 ? size - 4 : 0; i < size; i++)
		source->last_bytes = source->last_bytes << 8 | buffer[i];
	if (source->last_bytes == empty_line && !source->answered) {
		source->answered = true;
		send(source->fd, answer, sizeof answer - 1, 0);
		shutdown(source->fd, SHUT_WR);
	}
}

static void accept_streams(struct source *source)
{
	int fd;

	while ((fd = accept4(source->fd, NULL, NULL, SOCK_NONBLOCK)) >= 0)
		watch(fd, read_stream);
	if (errno == EMFILE)
		err(2, "accept");
}

/* Sending the received packet information back makes the answer come from the address that was asked. */
static void echo_datagram(struct source *source)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
	union endpoint peer;
	struct iovec data = {buffer, sizeof buffer};
	struct msghdr message = {&peer, sizeof peer, &data, 1, control, sizeof control, 0};
	const ssize_t size = recvmsg(source->fd, &message, 0);

	if (size < 2)
		return;
	data.iov_len = (size_t)size;
	sendmsg(source->fd, &message, 0);
}

static int bound_socket(int type, const char *port)
{
	const union endpoint any = endpoint_parse("::", port);
	const int fd = socket(AF_INET6, type | SOCK_NONBLOCK, 0), on = 1;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) ||
	    setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof on) ||
	    bind(fd, &any.any, sizeof any) || (type == SOCK_STREAM && listen(fd, BACKLOG)))
		err(2, "port %s", port);
	return fd;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: lab-mock PORT...");
	signal(SIGPIPE, SIG_IGN);
	tool_raise_file_limit();
	epoll_fd = epoll_create1(0);
	for (int i = 1; i < argc; i++) {
		watch(bound_socket(SOCK_STREAM, argv[i]), accept_streams);
		watch(bound_socket(SOCK_DGRAM, argv[i]), echo_datagram);
	}
	puts("listening");
	fflush(stdout);
	for (;;) {
		struct epoll_event events[BATCH];
		const int count = epoll_wait(epoll_fd, events, BATCH, -1);

		for (int i = 0; i < count; i++) {
			struct source *source = events[i].data.ptr;

			source->ready(source);
		}
	}
}
