/* The one error convention. A function that can fail returns a negative errno and leaves a message for
 * this thread. Callers add context on the way up, and whoever gives up prints it, once. */
#pragma once

#include <errno.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Returns from the calling function when `call` fails; otherwise has its value. */
#define TRY(call)                                                                                            \
	({                                                                                                   \
		const int tried_ = (call);                                                                   \
		if (tried_ < 0)                                                                              \
			return tried_;                                                                       \
		tried_;                                                                                      \
	})

/* As TRY, with "context: " put before the message. */
#define TRY_WITH(call, ...)                                                                                  \
	({                                                                                                   \
		const int tried_with_ = (call);                                                              \
		if (tried_with_ < 0)                                                                         \
			return error_wrap(tried_with_, __VA_ARGS__);                                         \
		tried_with_;                                                                                 \
	})

/* These are macros so that compilers and analyzers can see that their value is negative. */

/* Starts a message, and has the value `code`. error_message() may be among the arguments. */
#define error_set(code, ...) (error_write(__VA_ARGS__), (code))
/* Starts the message "text: strerror(errno)", and has the value -errno. */
#define error_errno(...) error_negative(error_write_errno(__VA_ARGS__))
/* Puts "text: " before the message, and has the value `code`. */
#define error_wrap(code, ...) (error_prepend(__VA_ARGS__), (code))
#define error_no_memory() error_set(-ENOMEM, "out of memory")

const char *error_message(void);

PRINTF_LIKE(1) void error_write(const char *format, ...);
PRINTF_LIKE(1) int error_write_errno(const char *format, ...);
PRINTF_LIKE(1) void error_prepend(const char *format, ...);

static inline int error_negative(int code)
{
	return code < 0 ? code : -EIO;
}
