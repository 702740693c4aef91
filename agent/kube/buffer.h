/* Bytes that arrive in pieces, up to a limit. Zeroed, it is empty. */
#pragma once

#include <stddef.h>

struct kube_buffer {
	/* Ends in a NUL besides its `size` bytes, once anything was appended. */
	char *bytes;
	size_t size, capacity;
};

/* -EFBIG when it would hold more than `limit` bytes. */
int kube_buffer_append(struct kube_buffer *buffer, const char *bytes, size_t size, size_t limit);
void kube_buffer_done(struct kube_buffer *buffer);
