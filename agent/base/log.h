/* The daemons' log: one logfmt line an event, on standard error. Values are quoted and escaped, so a
 * tenant's text cannot forge a field or a line.
 *
 *   log_warn("denied", "pod", name, "count", LOG_NUMBER(count));
 */
#pragma once

#include <stdint.h>

enum { LOG_NUMBER_SIZE = 24 };

/* After the message come keys and values in turn. A NULL value leaves its key out. */
#define log_info(...) log_write("info", __VA_ARGS__, (const char *)0)
#define log_warn(...) log_write("warn", __VA_ARGS__, (const char *)0)
#define log_error(...) log_write("error", __VA_ARGS__, (const char *)0)
#define LOG_NUMBER(number) log_format_number((int64_t)(number), (char[LOG_NUMBER_SIZE]){0})

__attribute__((sentinel)) void log_write(const char *level, const char *message, ...);
const char *log_format_number(int64_t number, char text[LOG_NUMBER_SIZE]);
