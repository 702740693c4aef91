/* A certificate or key that libcurl gets from memory, so that it never touches the disk. Linux links
 * pem_memfd.c, and other systems pem_blob.c. */
#pragma once

#include <curl/curl.h>

/* libcurl's two options for one thing. */
struct kube_pem_options {
	CURLoption path, blob;
};

struct kube_pem;

/* Makes `*pem` if it is NULL, and else replaces its text. */
int kube_pem_set(struct kube_pem **pem, const char *text);
void kube_pem_free(struct kube_pem *pem);
CURLcode kube_pem_apply(const struct kube_pem *pem, CURL *easy, struct kube_pem_options options);
