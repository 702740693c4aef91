#include "kube/plugin.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/pipe.h"
#include "base/text.h"

/* POSIX leaves this to the program, though glibc declares it too. */
extern char **environ; /* NOLINT(readability-redundant-declaration) */

enum {
	OUTPUT_LIMIT = 1 << 20,
	/* Long enough to sign in through a browser. */
	PATIENCE_MINUTES = 10,
	/* Its exit is polled, since SIGCHLD is not a library's to take: rarely, until its output ends. */
	RUNNING_POLL_MS = 200,
	EXITING_POLL_MS = 1,
};

static const char *command_of(const struct kube_plugin *plugin)
{
	return plugin->config->arguments.items[0];
}

static void stop_reading(struct kube_plugin *plugin)
{
	if (!TAKE_AND_SET(plugin->reading, false))
		return;
	loop_watch_stop(plugin->loop, &plugin->output_watch);
	close(plugin->output_watch.fd);
}

void kube_plugin_stop(struct kube_plugin *plugin)
{
	if (plugin->pid > 0 && kill(plugin->pid, SIGKILL) == 0)
		waitpid(plugin->pid, NULL, 0);
	plugin->pid = 0;
	stop_reading(plugin);
	loop_timer_stop(plugin->loop, &plugin->timer);
	kube_buffer_done(&plugin->output);
}

static void finish(struct kube_plugin *plugin, const json_t *status)
{
	if (!status)
		error_prepend("credential plugin %s", command_of(plugin));
	kube_plugin_stop(plugin);
	plugin->finished(plugin, status);
}

static int read_output(struct kube_plugin *plugin)
{
	char bytes[4096];

	while (plugin->reading) {
		const ssize_t size = read(plugin->output_watch.fd, bytes, sizeof(bytes));

		if (size < 0)
			return errno == EAGAIN || errno == EINTR ? 0 : error_errno("cannot read its output");
		if (size == 0)
			stop_reading(plugin);
		TRY_WITH(kube_buffer_append(&plugin->output, bytes, (size_t)size, OUTPUT_LIMIT),
			 "its output");
	}
	return 0;
}

/* No message quotes the output, which may hold a secret. */
static int parse_output(struct kube_plugin *plugin, int exit_status, json_t **credential)
{
	if (!WIFEXITED(exit_status))
		return error_set(-EPERM, "ended by signal %d", WTERMSIG(exit_status));
	if (WEXITSTATUS(exit_status) != 0)
		return error_set(-EPERM, "exited with status %d", WEXITSTATUS(exit_status));
	TRY(read_output(plugin));
	*credential = json_loads(plugin->output.bytes ?: "", 0, NULL);

	const json_t *status = JSON_AT(*credential, "status");
	const bool certificate = *JSON_TEXT_OR_EMPTY(status, "clientCertificateData");

	if (!text_equal(JSON_TEXT(*credential, "kind"), "ExecCredential"))
		return error_set(-EPERM, "did not print an ExecCredential in JSON");
	if (!text_equal(JSON_TEXT(*credential, "apiVersion"), plugin->config->api_version))
		return error_set(-EPERM, "did not answer in %s, as the kubeconfig asks",
				 plugin->config->api_version);
	if (certificate != (*JSON_TEXT_OR_EMPTY(status, "clientKeyData") != '\0'))
		return error_set(-EPERM, "gave one of a certificate and its key without the other");
	if (!certificate && !*JSON_TEXT_OR_EMPTY(status, "token"))
		return error_set(-EPERM, "gave neither a token nor a certificate");
	return 0;
}

static void on_timer(struct loop_timer *timer)
{
	struct kube_plugin *plugin = CONTAINER_OF(timer, struct kube_plugin, timer);
	CLEANUP(json_decref) json_t *credential = NULL;
	int exit_status = 0;

	if (waitpid(plugin->pid, &exit_status, WNOHANG) != 0) {
		plugin->pid = 0;
		finish(plugin, parse_output(plugin, exit_status, &credential) < 0
				       ? NULL
				       : JSON_AT(credential, "status"));
	} else if (clock_monotonic_ms() > plugin->deadline_ms) {
		error_write("gave no answer in %d minutes", PATIENCE_MINUTES);
		finish(plugin, NULL);
	} else {
		loop_timer_start(plugin->loop, timer, plugin->reading ? RUNNING_POLL_MS : EXITING_POLL_MS);
	}
}

static void on_output(struct loop_watch *watch, short events)
{
	struct kube_plugin *plugin = CONTAINER_OF(watch, struct kube_plugin, output_watch);

	(void)events;
	if (read_output(plugin) < 0)
		finish(plugin, NULL);
	else if (!plugin->reading)
		loop_timer_start(plugin->loop, &plugin->timer, 0);
}

/* Replaces an earlier setting, since programs differ in which of two they heed. */
static int set_variable(struct strings *environment, const char *setting)
{
	LIST_EACH (earlier, environment) {
		if (strncmp(*earlier, setting, strcspn(setting, "=") + 1) == 0) {
			free(*earlier);
			LIST_REMOVE(environment, earlier);
			break;
		}
	}
	return strings_add(environment, setting);
}

static int make_environment(const struct kube_plugin_config *config, bool interactive,
			    struct strings *environment)
{
	CLEANUP(json_decref)
	json_t *info = json_pack("{s:s, s:s, s:{s:b, s:O*}}", "kind", "ExecCredential", "apiVersion",
				 config->api_version, "spec", "interactive", interactive, "cluster",
				 config->cluster);
	CLEANUP(free) char *text = json_dumps(info, JSON_COMPACT);
	CLEANUP(free) char *setting = text ? text_format("KUBERNETES_EXEC_INFO=%s", text) : NULL;

	if (!setting)
		return error_no_memory();
	for (char **inherited = environ; *inherited; inherited++)
		TRY(strings_add(environment, *inherited));
	LIST_EACH (configured, &config->environment)
		TRY(set_variable(environment, *configured));
	TRY(set_variable(environment, setting));
	return LIST_ADD(environment) ? 0 : error_no_memory();
}

static int spawn(struct kube_plugin *plugin, bool interactive, int output)
{
	const struct kube_plugin_config *config = plugin->config;
	CLEANUP_DONE(strings_done) struct strings environment = {0};
	CLEANUP(free) char **arguments = calloc(config->arguments.count + 1, sizeof(*arguments));
	posix_spawn_file_actions_t actions;
	pid_t pid;

	TRY(make_environment(config, interactive, &environment));
	if (!arguments || posix_spawn_file_actions_init(&actions) != 0)
		return error_no_memory();
	memcpy(arguments, config->arguments.items, config->arguments.count * sizeof(*arguments));

	int number = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

	if (!number && !interactive)
		number = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (!number)
		number = posix_spawnp(&pid, command_of(plugin), &actions, NULL, arguments, environment.items);
	posix_spawn_file_actions_destroy(&actions);
	if (number == ENOENT && config->install_hint)
		return error_set(-EPERM, "not found. %s", config->install_hint);
	if (number)
		return error_set(-EPERM, "%s", strerror(number));
	plugin->pid = pid;
	return 0;
}

static int start(struct kube_plugin *plugin)
{
	const enum kube_interaction interaction = plugin->config->interaction;
	const bool interactive = interaction != KUBE_INTERACT_NEVER && isatty(STDIN_FILENO);
	int ends[2];

	if (interaction == KUBE_INTERACT_ALWAYS && !interactive)
		return error_set(-EPERM, "has interactiveMode Always, but standard input is not a terminal");
	TRY(pipe_open(ends, 0));

	CLEANUP(close) int ours = ends[0];
	CLEANUP(close) const int theirs = ends[1];

	TRY(spawn(plugin, interactive, theirs));
	plugin->reading = true;
	plugin->deadline_ms = clock_monotonic_ms() + PATIENCE_MINUTES * 60 * MS_PER_SECOND;
	plugin->output_watch.ready = on_output;
	plugin->timer.expired = on_timer;
	loop_watch_start(plugin->loop, &plugin->output_watch, TAKE_FD(ours), POLLIN);
	loop_timer_start(plugin->loop, &plugin->timer, RUNNING_POLL_MS);
	return 0;
}

int kube_plugin_start(struct kube_plugin *plugin)
{
	return TRY_WITH(start(plugin), "credential plugin %s", command_of(plugin));
}
