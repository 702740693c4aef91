#include "node/ask.h"

#include <curl/curl.h>

#include "base/cleanup.h"

enum { TIMEOUT_SECONDS = 8 };

DEFINE_CLEANUP(CURL, curl_easy_cleanup)

int ask_agent(const char *socket_path, const char *page, struct text_stream *answer)
{
	CLEANUP(curl_easy_cleanup) CURL *curl = curl_easy_init();
	CLEANUP(free) char *url = text_format("http://agent%s", page);
	long status = 0;

	if (!curl || !url)
		return error_no_memory();
	TRY(text_stream_open(answer));

	const CURLcode code = curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket_path) ?: curl_easy_setopt(curl, CURLOPT_URL, url) ?:
		curl_easy_setopt(curl, CURLOPT_PROXY, "") ?: curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS) ?:
		curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer->out) ?: curl_easy_perform(curl) ?:
		curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);

	if (code != CURLE_OK)
		return error_set(-ECONNREFUSED, "no agent answers on %s: %s", socket_path,
				 curl_easy_strerror(code));
	TRY(text_stream_finish(answer));
	return (int)status;
}
