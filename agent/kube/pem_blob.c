/* For systems without memfd_create. It needs a libcurl that is built on OpenSSL or a fork of it. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "kube/pem.h"

struct kube_pem {
	size_t size;
	char text[];
};

int kube_pem_set(struct kube_pem **pem, const char *text)
{
	const size_t size = strlen(text);
	struct kube_pem *resized = realloc(*pem, sizeof(*resized) + size + 1);

	if (!resized)
		return error_no_memory();
	resized->size = size;
	memcpy(resized->text, text, size + 1);
	*pem = resized;
	return 0;
}

void kube_pem_free(struct kube_pem *pem)
{
	free(pem);
}

CURLcode kube_pem_apply(const struct kube_pem *pem, CURL *easy, struct kube_pem_options options)
{
	struct curl_blob blob = {(char *)pem->text, pem->size, CURL_BLOB_COPY};

	return curl_easy_setopt(easy, options.blob, &blob);
}
