/* libcurl's GnuTLS backend reads PEM only from a path, so this names a file that is in memory alone. */
#include <string.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "kube/pem.h"

struct kube_pem {
	int fd;
	char path[32];
};

static int pem_new(struct kube_pem **pem)
{
	CLEANUP(close) int fd = memfd_create("pem", MFD_CLOEXEC);

	if (fd < 0)
		return error_errno("cannot hold a certificate in memory");
	if (!(*pem = malloc(sizeof(**pem))))
		return error_no_memory();
	snprintf((*pem)->path, sizeof((*pem)->path), "/proc/self/fd/%d", fd);
	(*pem)->fd = TAKE_FD(fd);
	return 0;
}

int kube_pem_set(struct kube_pem **pem, const char *text)
{
	if (!*pem)
		TRY(pem_new(pem));
	if (ftruncate((*pem)->fd, 0) < 0 ||
	    pwrite((*pem)->fd, text, strlen(text), 0) != (ssize_t)strlen(text))
		return error_errno("cannot hold a certificate in memory");
	return 0;
}

void kube_pem_free(struct kube_pem *pem)
{
	if (pem)
		close(pem->fd);
	free(pem);
}

CURLcode kube_pem_apply(const struct kube_pem *pem, CURL *easy, struct kube_pem_options options)
{
	return curl_easy_setopt(easy, options.path, pem->path);
}
