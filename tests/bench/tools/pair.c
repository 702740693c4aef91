/* lab-pair JOB ADDRESS FROM_NETNS:CGROUP:TO_NETNS...
 *
 * Prints the nanoseconds that a job takes in the first place, and then what each other place adds to that.
 * The places take turns in short batches, and the median of the differences is kept, so the machine's noise
 * cancels. One thread is both ends of each connection, so no wake-up is timed.
 *
 *   datagram   sends one byte by UDP
 *   stream     moves 64 KiB by TCP
 *   connect    opens a TCP connection, accepts it and resets it
 *   refusal    calls connect() where that fails at once
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../../lab/tools/tool.h"

enum { PLACE_LIMIT = 64, ROUNDS = 500, MAX_SECONDS = 120, TIMEOUT_MS = 5000, CHUNK = 65536 };

struct place {
	union endpoint to;
	int server, client, accepted;
};

struct job {
	const char *name;
	/* Of the server's socket; 0 if there is none. */
	int type;
	int batch;
	void (*once)(struct place *place);
};

static int check(long result, const char *what)
{
	if (result < 0)
		err(2, "%s", what);
	return (int)result;
}

static int open_socket(int type)
{
	return check(tool_socket(AF_INET, type, 0, TIMEOUT_MS), "socket");
}

static void open_connection(struct place *place, int type)
{
	place->client = open_socket(type);
	check(connect(place->client, &place->to.any, sizeof(place->to.v4)), "connect");
	if (type == SOCK_STREAM)
		place->accepted = check(accept(place->server, NULL, NULL), "accept");
}

static void send_datagram(struct place *place)
{
	if (!place->client)
		open_connection(place, SOCK_DGRAM);
	check(send(place->client, "x", 1, 0), "send");
}

static void move_chunk(struct place *place)
{
	static char chunk[CHUNK];

	if (!place->client)
		open_connection(place, SOCK_STREAM);
	for (int left = CHUNK, sent; left > 0; left -= sent) {
		sent = check(send(place->client, chunk, (size_t)left, MSG_DONTWAIT), "send");
		check(recv(place->accepted, chunk, (size_t)sent, MSG_WAITALL), "recv");
	}
}

static void connect_and_reset(struct place *place)
{
	open_connection(place, SOCK_STREAM);
	setsockopt(place->client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
	close(place->client);
	close(place->accepted);
}

static void be_refused(struct place *place)
{
	if (!place->client)
		place->client = open_socket(SOCK_STREAM);
	if (connect(place->client, &place->to.any, sizeof(place->to.v4)) == 0 ||
	    (errno != EHOSTUNREACH && errno != EPERM))
		err(2, "the connection was not refused");
}

static void enter(const char *netns)
{
	check(setns(check(open(netns, O_RDONLY), netns), CLONE_NEWNET), netns);
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Runs a batch for each request on `turn`, and answers with its time. */
static void work(const struct job *job, const char *address, char *spec, int turn)
{
	const char *from = strsep(&spec, ":"), *cgroup = strsep(&spec, ":");
	struct place place = {.to = endpoint_parse(address, "80")};
	double ns;

	if (!spec)
		errx(2, "a place is FROM_NETNS:CGROUP:TO_NETNS");
	enter(spec);
	if (job->type) {
		place.server = open_socket(job->type);
		setsockopt(place.server, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
		check(bind(place.server, &place.to.any, sizeof(place.to.v4)), "bind");
		listen(place.server, 1);
	}
	check(write(check(openat(open(cgroup, O_RDONLY), "cgroup.procs", O_WRONLY), cgroup), "0", 1), cgroup);
	enter(from);
	while (read(turn, &ns, sizeof(ns)) > 0) {
		for (int i = 0; i < job->batch / 10 + 1; i++)
			job->once(&place);
		ns = now_ns();
		for (int i = 0; i < job->batch; i++)
			job->once(&place);
		ns = (now_ns() - ns) / job->batch;
		check(write(turn, &ns, sizeof(ns)), "write");
	}
	exit(0);
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static const struct job *find_job(const char *name)
{
	static const struct job jobs[] = {
		{"datagram", SOCK_DGRAM, 100, send_datagram},
		{"stream", SOCK_STREAM, 16, move_chunk},
		{"connect", SOCK_STREAM, 10, connect_and_reset},
		{"refusal", 0, 100, be_refused},
	};

	for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++)
		if (strcmp(name, jobs[i].name) == 0)
			return &jobs[i];
	errx(2, "no job is named %s", name);
}

int main(int argc, char **argv)
{
	static double ns[PLACE_LIMIT][ROUNDS];
	const int places = argc - 3;
	const long end = tool_seconds() + MAX_SECONDS;
	int turns[PLACE_LIMIT], pair[2];
	size_t rounds = 0;
	cpu_set_t one;

	if (places < 1 || places > PLACE_LIMIT)
		errx(2,
		     "usage: lab-pair datagram|stream|connect|refusal ADDRESS FROM_NETNS:CGROUP:TO_NETNS...");
	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	check(sched_setaffinity(0, sizeof(one), &one), "affinity");
	for (int p = 0; p < places; p++) {
		check(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair), "socketpair");
		turns[p] = pair[0];
		if (check(fork(), "fork") == 0) {
			for (int earlier = 0; earlier <= p; earlier++)
				close(turns[earlier]);
			work(find_job(argv[1]), argv[2], argv[p + 3], pair[1]);
		}
		close(pair[1]);
	}
	for (; rounds < ROUNDS && tool_seconds() < end; rounds++) {
		for (int p = 0; p < places; p++) {
			double *time = &ns[p][rounds];

			if (write(turns[p], time, sizeof(*time)) < 0 ||
			    read(turns[p], time, sizeof(*time)) <= 0)
				errx(2, "%s failed", argv[p + 3]);
			*time -= p ? ns[0][rounds] : 0;
		}
	}
	for (int p = 0; p < places; p++) {
		qsort(ns[p], rounds, sizeof(double), ascending);
		printf("%.0f%c", ns[p][rounds / 2], p + 1 < places ? ' ' : '\n');
	}
	return 0;
}
