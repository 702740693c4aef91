#include "node/probe.h"

#include <fcntl.h>
#include <net/if.h>
#include <poll.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"

enum { HTTP_PORT = 80, ATTEMPT_LIMIT = DESTINATION_LIMIT * DESTINATION_PORT_LIMIT };

/* Returns the socket of a connection that is under way, or -errno. */
static int start_connection(const struct destination *destination)
{
	const bool ipv4 = IN6_IS_ADDR_V4MAPPED(&destination->address);
	const struct sockaddr_in to4 = {.sin_family = AF_INET,
					.sin_port = htons(destination->ports[0]),
					.sin_addr = address_to_ipv4(&destination->address)};
	/* The scope counts only for a link-local address. A pod's first device is eth0. */
	const struct sockaddr_in6 to6 = {.sin6_family = AF_INET6,
					 .sin6_port = to4.sin_port,
					 .sin6_addr = destination->address,
					 .sin6_scope_id = if_nametoindex("eth0")};
	CLEANUP(close) int fd = socket(ipv4 ? AF_INET : AF_INET6, SOCK_STREAM, 0);

	if (fd < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
		return -errno;
	if (connect(fd, ipv4 ? (const struct sockaddr *)&to4 : (const struct sockaddr *)&to6,
		    ipv4 ? sizeof(to4) : sizeof(to6)) < 0 &&
	    errno != EINPROGRESS)
		return -errno;
	return TAKE_FD(fd);
}

static enum probe_outcome outcome_at_once(int error)
{
	if (error == EHOSTUNREACH || error == EPERM)
		return PROBE_BLOCKED;
	return error == ENETUNREACH || error == EADDRNOTAVAIL || error == EAFNOSUPPORT ? PROBE_NO_ROUTE
										       : PROBE_UNCLEAR;
}

static void finish(struct pollfd *waiting, struct probe_result *result)
{
	socklen_t size = sizeof(result->error);

	if (waiting->revents && getsockopt(waiting->fd, SOL_SOCKET, SO_ERROR, &result->error, &size) == 0 &&
	    !result->error)
		result->outcome = PROBE_REACHABLE;
	close(TAKE_FD(waiting->fd));
}

static int list_attempts(const struct destinations *destinations, struct probe_results *results)
{
	for (const struct destination *to = destinations->items;
	     to < destinations->items + destinations->count; to++) {
		for (size_t i = 0; i < (destination_port_count(to) ?: 1); i++) {
			struct probe_result *result = LIST_ADD(results);

			if (!result)
				return error_no_memory();
			result->destination = (struct destination){to->address, {to->ports[i] ?: HTTP_PORT}};
		}
	}
	return 0;
}

int probe_run(const struct destinations *destinations, int64_t timeout_ms, struct probe_results *results)
{
	const int64_t deadline = clock_monotonic_ms() + timeout_ms;
	struct pollfd waiting[ATTEMPT_LIMIT];
	size_t open = 0;

	TRY(list_attempts(destinations, results));
	for (size_t i = 0; i < results->count; i++) {
		const int fd = start_connection(&results->items[i].destination);

		waiting[i] = (struct pollfd){.fd = fd, .events = POLLOUT};
		results->items[i].error = fd < 0 ? -fd : ETIMEDOUT;
		results->items[i].outcome = outcome_at_once(results->items[i].error);
		open += fd >= 0;
	}
	while (open) {
		const int64_t left = deadline - clock_monotonic_ms();

		poll(waiting, (nfds_t)results->count, left > 0 ? (int)left : 0);
		for (size_t i = 0; i < results->count; i++) {
			if (waiting[i].fd >= 0 && (waiting[i].revents || left <= 0)) {
				finish(&waiting[i], &results->items[i]);
				open--;
			}
		}
	}
	return 0;
}

enum probe_outcome probe_conclude(const struct probe_results *results)
{
	bool any[PROBE_UNCLEAR + 1] = {0};

	LIST_EACH (result, results)
		any[result->outcome] = true;
	if (any[PROBE_REACHABLE])
		return PROBE_REACHABLE;
	return any[PROBE_BLOCKED] && !any[PROBE_UNCLEAR] ? PROBE_BLOCKED : PROBE_UNCLEAR;
}

const char *probe_outcome_name(enum probe_outcome outcome)
{
	static const char *const names[] = {[PROBE_BLOCKED] = "blocked",
					    [PROBE_REACHABLE] = "reachable",
					    [PROBE_NO_ROUTE] = "no route",
					    [PROBE_UNCLEAR] = "cannot tell"};

	return names[outcome];
}
