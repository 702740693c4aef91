#include "base/http_server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

DEFINE_CLEANUP(struct addrinfo, freeaddrinfo)

static int listen_on(const struct sockaddr *address, socklen_t size, const char *name)
{
	CLEANUP(close) int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const int on = 1, off = 0;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    (address->sa_family == AF_INET6 &&
	     setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off)) < 0) ||
	    bind(fd, address, size) < 0 || listen(fd, SOMAXCONN) < 0)
		return error_errno("cannot listen on %s", name);
	return TAKE_FD(fd);
}

static int listen_on_host(const char *host, const char *port, const char *name)
{
	const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
	CLEANUP(freeaddrinfo) struct addrinfo *found = NULL;

	if (!*port || strtol(port, NULL, 10) > UINT16_MAX || getaddrinfo(host, port, &hints, &found) != 0)
		return error_set(-EINVAL,
				 "\"%s\" is not an address such as 127.0.0.1:9754, [::1]:9754 or :9754",
				 name);
	return listen_on(found->ai_addr, found->ai_addrlen, name);
}

int http_listen_tcp(const char *address)
{
	const char *colon = strrchr(address, ':') ?: address + strlen(address),
		   *port = colon + (*colon != '\0');
	const size_t brackets = *address == '[' && colon[-1] == ']';
	CLEANUP(free) char *host = strndup(address + brackets, (size_t)(colon - address) - 2 * brackets);

	if (!host)
		return error_no_memory();

	const int fd = listen_on_host(*host ? host : "::", port, address);

	return fd == -EAFNOSUPPORT && !*host ? listen_on_host("0.0.0.0", port, address) : fd;
}

int http_listen_unix(const char *path)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	if (strlen(path) >= sizeof(address.sun_path))
		return error_set(-ENAMETOOLONG, "%s: too long for a socket's path", path);
	TEXT_COPY(address.sun_path, path);
	unlink(path);

	CLEANUP(close) int fd = TRY(listen_on((const struct sockaddr *)&address, sizeof(address), path));

	return chmod(path, 0600) < 0 ? error_errno("%s", path) : TAKE_FD(fd);
}
