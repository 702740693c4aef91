#include "kube/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

int kube_buffer_append(struct kube_buffer *buffer, const char *bytes, size_t size, size_t limit)
{
	const size_t wanted = buffer->size + size;

	if (wanted > limit)
		return error_set(-EFBIG, "larger than the limit of %zu bytes", limit);
	if (wanted >= buffer->capacity) {
		const size_t capacity = (wanted < limit / 2 ? wanted * 2 : limit) + 1;
		char *grown = realloc(buffer->bytes, capacity);

		if (!grown)
			return error_no_memory();
		buffer->bytes = grown;
		buffer->capacity = capacity;
	}
	memcpy(buffer->bytes + buffer->size, bytes, size);
	buffer->bytes[wanted] = '\0';
	buffer->size = wanted;
	return 0;
}

void kube_buffer_done(struct kube_buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct kube_buffer){0};
}
