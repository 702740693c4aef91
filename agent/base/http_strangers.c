#include "base/http_strangers.h"

#include <string.h>

static struct in6_addr host_of(const struct sockaddr *address)
{
	struct in6_addr host = {0};

	if (address->sa_family == AF_INET6)
		host = ((const struct sockaddr_in6 *)address)->sin6_addr;
	else if (address->sa_family == AF_INET)
		memcpy(&host, &((const struct sockaddr_in *)address)->sin_addr, sizeof(struct in_addr));
	return host;
}

static bool same_host(const struct in6_addr *a, const struct in6_addr *b)
{
	return memcmp(a->s6_addr, b->s6_addr, sizeof(a->s6_addr)) == 0;
}

static struct stranger *find(struct strangers *strangers, int fd)
{
	for (size_t i = 0; i < strangers->count; i++)
		if (strangers->items[i].fd == fd)
			return &strangers->items[i];
	return NULL;
}

static void recount(struct strangers *strangers, struct in6_addr host)
{
	size_t crowd = 0;

	for (size_t i = 0; i < strangers->count; i++)
		crowd += same_host(&strangers->items[i].address, &host);
	for (size_t i = 0; i < strangers->count; i++)
		if (same_host(&strangers->items[i].address, &host))
			strangers->items[i].crowd = crowd;
}

void strangers_remove(struct strangers *strangers, int fd)
{
	struct stranger *leaving = find(strangers, fd);

	if (!leaving)
		return;

	const struct in6_addr host = leaving->address;

	strangers->count--;
	memmove(leaving, leaving + 1,
		(size_t)(strangers->items + strangers->count - leaving) * sizeof(*leaving));
	recount(strangers, host);
}

int strangers_add(struct strangers *strangers, int fd, const struct sockaddr *address)
{
	int evicted = -1;

	if (strangers->count == STRANGER_LIMIT) {
		const struct stranger *worst = strangers->items;

		for (size_t i = 1; i < strangers->count; i++)
			if (strangers->items[i].crowd > worst->crowd)
				worst = &strangers->items[i];
		evicted = worst->fd;
		strangers_remove(strangers, evicted);
	}
	strangers->items[strangers->count++] = (struct stranger){.fd = fd, .address = host_of(address)};
	recount(strangers, host_of(address));
	return evicted;
}

static bool knows(const struct strangers *strangers, struct in6_addr host)
{
	for (size_t i = 0; i < strangers->friends_seen && i < FRIEND_LIMIT; i++)
		if (same_host(&strangers->friends[i], &host))
			return true;
	return false;
}

void strangers_befriend(struct strangers *strangers, int fd)
{
	const struct stranger *stranger = find(strangers, fd);

	if (stranger && !knows(strangers, stranger->address))
		strangers->friends[strangers->friends_seen++ % FRIEND_LIMIT] = stranger->address;
	strangers_remove(strangers, fd);
}

bool strangers_is_friend(const struct strangers *strangers, const struct sockaddr *address)
{
	return knows(strangers, host_of(address));
}
