#include "node/notify.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/text.h"

void notify_ready(void)
{
	static const char message[] = "READY=1";
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	if (!path)
		return;

	CLEANUP(close) const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	TEXT_COPY(address.sun_path, path);

	const size_t size = offsetof(struct sockaddr_un, sun_path) + strlen(address.sun_path);

	if (*path == '@')
		address.sun_path[0] = '\0';
	sendto(fd, message, strlen(message), 0, (const struct sockaddr *)&address, (socklen_t)size);
}
