/* Asks a running agent for a page, over its private socket. */
#pragma once

#include "base/text.h"

/* Returns the HTTP status, with the page in `answer`. */
int ask_agent(const char *socket_path, const char *page, struct text_stream *answer);
