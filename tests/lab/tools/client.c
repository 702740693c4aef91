/* A client of the mock. It ends with the line "calls=N failures=N retransmits=N", and exits with 1 if a call
 * failed. SIGTERM ends a wait or a loop early. */
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool.h"

enum { TIMEOUT_MS = 20000, MIB = 1 << 20, MAX_SECONDS = 3600, MAX_COUNT = 1000000, MAX_COMPLAINTS = 5 };

static const char usage[] = "usage: lab-client get ADDRESS PORT\n"
			    "       lab-client hold ADDRESS PORT CONNECTIONS [SECONDS]\n"
			    "       lab-client upload ADDRESS PORT MIB\n"
			    "       lab-client loop ADDRESS PORT CALLS SECONDS [PAUSE_MS]";

static union endpoint mock;
static long calls, failures, retransmits;
static sigset_t stop_signals;

/* The signals stay blocked, so that they never interrupt a call and make it fail. */
static bool told_to_stop(long within_ms)
{
	const struct timespec limit = {within_ms / 1000, within_ms % 1000 * 1000000};

	return sigtimedwait(&stop_signals, NULL, &limit) > 0;
}

static void finish_call(int fd, bool succeeded)
{
	struct tcp_info info;
	socklen_t size = sizeof info;

	calls++;
	if (!succeeded && failures++ < MAX_COMPLAINTS)
		warnx("call %ld: %s", calls, strerrorname_np(errno));
	if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0)
		retransmits += info.tcpi_total_retrans;
	close(fd);
}

/* Counts a failed call, and returns -1, if it cannot connect. */
static int start_call(void)
{
	const int fd = tool_socket(mock.any.sa_family, SOCK_STREAM, 0, TIMEOUT_MS);

	if (fd < 0)
		err(2, "socket");
	if (connect(fd, &mock.any, endpoint_size(&mock)) == 0)
		return fd;
	finish_call(fd, false);
	return -1;
}

static bool answer_ends_with(int fd, const char *expected)
{
	char answer[256];
	const ssize_t size = recv(fd, answer, sizeof answer, MSG_WAITALL), length = (ssize_t)strlen(expected);

	if (size >= 0)
		errno = EBADMSG;
	return size >= length && memcmp(answer + size - length, expected, (size_t)length) == 0;
}

static void request(int fd)
{
	static const char text[] = "GET /latest/meta-data/instance-id HTTP/1.0\r\n\r\n";

	if (fd >= 0)
		finish_call(fd, send(fd, text, sizeof text - 1, 0) > 0 && answer_ends_with(fd, "i-mock\n"));
}

/* Opens them all, waits, and then proves that each still works. */
static void hold(long count, long seconds)
{
	int *fds = calloc((size_t)count + 1, sizeof *fds);
	long held = 0;

	if (!fds)
		err(2, "calloc");
	tool_raise_file_limit();
	while (held < count && (fds[held] = start_call()) >= 0)
		held++;
	printf("holding %ld\n", held);
	fflush(stdout);
	told_to_stop(seconds * 1000);
	for (long i = 0; i < held; i++)
		request(fds[i]);
	free(fds);
}

static void upload(long mebibytes)
{
	static char zeros[MIB];
	const int fd = start_call();
	long left = mebibytes * MIB;
	ssize_t sent = 0;
	char length[32];

	if (fd < 0)
		return;
	snprintf(length, sizeof length, "%ld\n", left);
	while (left > 0 && (sent = send(fd, zeros, (size_t)(left < MIB ? left : MIB), 0)) > 0)
		left -= sent;
	finish_call(fd, left == 0 && shutdown(fd, SHUT_WR) == 0 && answer_ends_with(fd, length));
}

static void loop(long count, long seconds, long pause_ms)
{
	const long end = tool_seconds() + seconds;

	do {
		request(start_call());
		if (calls == 1) {
			puts("calling");
			fflush(stdout);
		}
	} while (calls < count && tool_seconds() <= end && !told_to_stop(pause_ms));
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "%s", usage);
	mock = endpoint_parse(argv[2], argv[3]);
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&stop_signals);
	sigaddset(&stop_signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop_signals, NULL);

	if (strcmp(argv[1], "get") == 0 && argc == 4)
		request(start_call());
	else if (strcmp(argv[1], "hold") == 0 && argc >= 5)
		hold(tool_number(argv[4], MAX_COUNT), argc > 5 ? tool_number(argv[5], MAX_SECONDS) : 0);
	else if (strcmp(argv[1], "upload") == 0 && argc == 5)
		upload(tool_number(argv[4], MAX_COUNT));
	else if (strcmp(argv[1], "loop") == 0 && argc >= 6)
		loop(tool_number(argv[4], MAX_COUNT), tool_number(argv[5], MAX_SECONDS),
		     argc > 6 ? tool_number(argv[6], 60000) : 10);
	else
		errx(2, "%s", usage);
	printf("calls=%ld failures=%ld retransmits=%ld\n", calls, failures, retransmits);
	return failures > 0;
}
