/* A kubeconfig gives no credential to a server in the clear. Only
 * the loader is linked in: nothing here can run a plugin or open a connection. */
#include "fuzz/fuzz.h"
#include "kube/config.h"

void fuzz_one(const char *text, size_t size)
{
	CLEANUP(kube_config_free) struct kube_config *config = NULL;

	(void)text, (void)size;
	if (kube_config_load(&(struct kube_config_options){.path = fuzz_input_path}, &config) < 0) {
		REQUIRE(fuzz_error_is_located(fuzz_input_path) ||
			strstr(error_message(), "current-context") ||
			strstr(error_message(), "not the fuzzer's input"));
		return;
	}
	REQUIRE(config->context && config->namespace && !text_ends_with(config->server, "/"));
	if (!text_after(config->server, "https://"))
		REQUIRE(text_after(config->server, "http://") && !config->token && !config->token_file &&
			!config->key.text && !config->key.file && !config->plugin.arguments.count);
}
