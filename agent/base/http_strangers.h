/* The HTTP server's connections that have not proved themselves, and which of them makes room for the next.
 * Zeroed, there are none. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>

enum { STRANGER_LIMIT = 64, FRIEND_LIMIT = 16 };

struct stranger {
	int fd;
	struct in6_addr address;
	/* How many strangers share that address. */
	size_t crowd;
};

struct strangers {
	/* Oldest first. */
	struct stranger items[STRANGER_LIMIT];
	size_t count;
	/* The latest addresses that have proved themselves. */
	struct in6_addr friends[FRIEND_LIMIT];
	size_t friends_seen;
};

/* Returns the connection that must close to make room, or -1. */
int strangers_add(struct strangers *strangers, int fd, const struct sockaddr *address);
void strangers_remove(struct strangers *strangers, int fd);
/* Removes it, and makes its address a friend. */
void strangers_befriend(struct strangers *strangers, int fd);
bool strangers_is_friend(const struct strangers *strangers, const struct sockaddr *address);
