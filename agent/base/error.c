#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_SIZE = 2048 };

static _Thread_local char message[MESSAGE_SIZE];

/* Works on a copy, since the arguments and the cause may be the message itself. */
__attribute__((format(printf, 2, 0))) static void compose(const char *cause, const char *format,
							  va_list arguments)
{
	char text[MESSAGE_SIZE];

	vsnprintf(text, sizeof(text), format, arguments);
	if (cause) {
		const size_t length = strlen(text);

		snprintf(text + length, sizeof(text) - length, ": %s", cause);
	}
	memcpy(message, text, strlen(text) + 1);
}

const char *error_message(void)
{
	return message;
}

void error_write(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(NULL, format, arguments);
	va_end(arguments);
}

int error_write_errno(const char *format, ...)
{
	const int number = errno;
	va_list arguments;

	va_start(arguments, format);
	compose(strerror(number), format, arguments);
	va_end(arguments);
	return -number;
}

void error_prepend(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(message, format, arguments);
	va_end(arguments);
}
