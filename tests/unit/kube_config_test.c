#include <sys/stat.h>

#include "base/file.h"
#include "checks.h"
#include "kube/config.h"

#define PEM "-----BEGIN X"
#define PEM64 "LS0tLS1CRUdJTiBY"
#define EXEC "exec: {apiVersion: client.authentication.k8s.io/v1, "

static char directory[32];
static struct kube_config *config;

static int enter_directory(void **state)
{
	(void)state;
	TEXT_COPY(directory, "/tmp/podfence-config.XXXXXX");
	if (!mkdtemp(directory) || chdir(directory) < 0 || mkdir("sub", 0700) < 0 || mkdir(".kube", 0700) < 0)
		return -1;
	write_text_file("sub/file", PEM);
	unsetenv("KUBECONFIG");
	unsetenv("KUBERNETES_SERVICE_HOST");
	return setenv("HOME", directory, 1);
}

static int leave_directory(void **state)
{
	(void)state;
	kube_config_free(TAKE(config));
	return file_remove_tree(directory);
}

static int load(struct kube_config_options options)
{
	kube_config_free(TAKE(config));
	options.service_account_directory = "sub";
	return kube_config_load(&options, &config);
}

/* The cluster's fields are on line 5, and the user's on line 8. */
static void write_config(const char *path, const char *cluster, const char *user)
{
	CLEANUP(free)
	char *text = text_format("current-context: here\n"
				 "contexts: [{name: here, context: {cluster: c, user: u}}]\n"
				 "clusters:\n- name: c\n  cluster: {%s}\n"
				 "users:\n- name: u\n  user: {%s}\n",
				 cluster ?: "server: 'https://api'", user);

	write_text_file(path, text);
}

static int load_entries(const char *cluster, const char *user)
{
	write_config("sub/config", cluster, user);
	return load((struct kube_config_options){.path = "sub/config"});
}

static void reads_inline_data_and_relative_paths(void **state)
{
	(void)state;
	assert_ok(load_entries(
		"server: 'https://api:6443/prefix/', certificate-authority: file, tls-server-name: inner, "
		"proxy-url: 'socks5://proxy:1080', disable-compression: true, newer-field: 1",
		"client-certificate-data: " PEM64 ", client-key: /dev/null, tokenFile: file, "
		"as: ann, as-groups: [a, b], as-user-extra: {}, password: null"));
	assert_string_equal(config->server, "https://api:6443/prefix");
	assert_string_equal(config->authority.file, "sub/file");
	assert_string_equal(config->tls_server_name, "inner");
	assert_string_equal(config->proxy_url, "socks5://proxy:1080");
	assert_true(config->disable_compression);
	assert_string_equal(config->certificate.text, PEM);
	assert_string_equal(config->key.file, "/dev/null");
	assert_string_equal(config->token_file, "sub/file");
	assert_true(strings_contain(&config->impersonation, "Impersonate-User: ann"));
	assert_true(strings_contain(&config->impersonation, "Impersonate-Group: b"));
	assert_string_equal(config->namespace, "default");
}

static void sends_no_credential_without_tls(void **state)
{
	(void)state;
	assert_ok(load_entries("server: 'localhost:8001'", "token: secret"));
	assert_string_equal(config->server, "http://localhost:8001");
	assert_null(config->token);
	assert_ok(load_entries("server: 'api:6443', insecure-skip-tls-verify: true", "token: secret"));
	assert_string_equal(config->server, "https://api:6443");
	assert_string_equal(config->token, "secret");
}

static void reads_a_plugin(void **state)
{
	(void)state;
	assert_ok(load_entries(
		"server: 'https://api', certificate-authority: file, "
		"extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: x}}]",
		EXEC "command: bin/login, args: [get], env: [{name: A, value: b}], "
		     "interactiveMode: Never, provideClusterInfo: true}"));
	assert_string_equal(config->plugin.arguments.items[0], "sub/bin/login");
	assert_string_equal(config->plugin.arguments.items[1], "get");
	assert_string_equal(config->plugin.environment.items[0], "A=b");
	assert_int_equal(config->plugin.interaction, KUBE_INTERACT_NEVER);
	assert_string_equal(JSON_TEXT(config->plugin.cluster, "certificate-authority-data"), PEM64);
	assert_string_equal(JSON_TEXT(config->plugin.cluster, "config", "audience"), "x");

	assert_ok(load_entries(NULL, EXEC "command: aws, env: null}"));
	assert_string_equal(config->plugin.arguments.items[0], "aws");
	assert_null(config->plugin.cluster);

	assert_ok(load_entries(NULL, "token: first, " EXEC "command: aws}"));
	assert_int_equal(config->plugin.arguments.count, 0);
}

static void refuses_other_forms_by_name_and_line(void **state)
{
	static const struct {
		const char *cluster, *user, *message;
	} cases[] = {
		{NULL, "auth-provider: {name: oidc}", "sub/config:8: auth-provider is not supported"},
		{NULL, "username: a, password: b", ":8: username is not supported"},
		{NULL, "token: t, as-user-extra: {a: [b]}", ":8: as-user-extra is not supported"},
		{NULL, "tokenfile: file", ":8: tokenfile is not a known way"},
		{NULL, "tokenFile: gone", ":8: tokenFile: sub/gone: No such file"},
		{NULL, "token: [a]", ":8: token must be text"},
		{NULL, "client-certificate: file", ":8: the client certificate has no client-key"},
		{NULL, "client-key: file, client-key-data: " PEM64,
		 ":8: both client-key and client-key-data"},
		{NULL, "exec: {command: a, apiVersion: client.authentication.k8s.io/v1alpha1}",
		 "v1alpha1\" is not"},
		{NULL, EXEC "args: [a]}", ":8: exec has no command"},
		{NULL, EXEC "command: a, args: [--port, 8000]}", ":8: item 2 of args must be text"},
		{NULL, EXEC "command: a, interactiveMode: Maybe}", ":8: interactiveMode must be"},
		{"tls-server-name: a", "", ":5: the cluster has no server"},
		{"server: 'file:///etc/passwd'", "", ":5: server must be an https or http URL"},
		{"server: a, certificate-authority-data: DATA+OMITTED", "",
		 ":5: certificate-authority-data does not hold PEM"},
		{"server: a, certificate-authority-data: '%%'", "",
		 ":5: certificate-authority-data is not base64"},
		{"server: a, certificate-authority: file, insecure-skip-tls-verify: true", "",
		 ":5: insecure-skip"},
		{"server: a, insecure-skip-tls-verify: 'false'", "",
		 ":5: insecure-skip-tls-verify must be true or false"},
		{"server: a, proxy-url: 'ftp://a'", "", ":5: proxy-url must be"},
	};

	(void)state;
	EACH (bad, cases)
		assert_fails(load_entries(bad->cluster, bad->user), -EINVAL, bad->message);
}

static void refuses_broken_files(void **state)
{
	static const struct {
		const char *text, *message;
	} cases[] = {
		{"", "config: sets no current-context"},
		{"# a\n- b\n", "config:2: not a kubeconfig"},
		{"kind: Pod\n", "config:1: not a kubeconfig"},
		{"a: b\nc: [\n", "config:3: "},
		{"kind: Config\ncurrent-context: x\n", "config:2: no context is named \"x\""},
		{"current-context: x\ncontexts: {a: b}\n", "config:2: contexts must be a list"},
		{"current-context: x\ncontexts: [{name: x}]\n", "names no cluster"},
		{"current-context: x\ncontexts:\n- name: x\n- name: x\n", "config:4: a second context"},
		{"current-context: x\ncontexts: [{name: x, context: {cluster: c}}]\n",
		 "config:2: no cluster is named"},
	};

	(void)state;
	EACH (bad, cases) {
		write_text_file("config", bad->text);
		assert_fails(load((struct kube_config_options){.path = "config"}), -EINVAL, bad->message);
	}
	assert_fails(load((struct kube_config_options){.path = "gone"}), -ENOENT, "gone: ");
}

static void the_first_file_to_define_a_name_wins(void **state)
{
	(void)state;
	write_text_file("first", "\xef\xbb\xbf# saved on Windows\r\n"
				 "clusters: [{name: c, cluster: {server: 'https://first'}}]\r\n"
				 "contexts: [{name: there, context: {cluster: c, namespace: team}}]\r\n");
	write_config("sub/second", "server: 'https://second', tls-server-name: unused", "tokenFile: file");
	setenv("KUBECONFIG", "gone::first:sub/second", 1);
	assert_ok(load((struct kube_config_options){0}));
	assert_string_equal(config->context, "here");
	assert_string_equal(config->server, "https://first");
	assert_null(config->tls_server_name);
	assert_string_equal(config->token_file, "sub/file");

	assert_ok(load((struct kube_config_options){.context = "there"}));
	assert_string_equal(config->namespace, "team");
	assert_null(config->token_file);
	assert_ok(load((struct kube_config_options){.context = "there", .namespace = "mine"}));
	assert_string_equal(config->namespace, "mine");
	assert_fails(load((struct kube_config_options){.context = "no"}), -EINVAL, "no context named \"no\"");

	assert_ok(load((struct kube_config_options){.path = "sub/second"}));
	assert_string_equal(config->server, "https://second");
}

static void falls_back_to_home_and_then_the_pod(void **state)
{
	const struct kube_config_options daemon = {.ignore_home = true};

	(void)state;
	write_config(".kube/config", NULL, "");
	setenv("KUBERNETES_SERVICE_HOST", "fd00::1", 1);
	setenv("KUBERNETES_SERVICE_PORT", "443", 1);
	assert_fails(load(daemon), -ENODEV, "no kubeconfig");

	write_text_file("sub/token", "t");
	write_text_file("sub/namespace", "kube-system\n");
	assert_ok(load((struct kube_config_options){0}));
	assert_string_equal(config->server, "https://api");
	assert_ok(load(daemon));
	assert_string_equal(config->server, "https://[fd00::1]:443");
	assert_string_equal(config->token_file, "sub/token");
	assert_string_equal(config->authority.file, "sub/ca.crt");
	assert_string_equal(config->namespace, "kube-system");
}

#define IN_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, enter_directory, leave_directory)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_DIRECTORY(reads_inline_data_and_relative_paths),
		IN_DIRECTORY(sends_no_credential_without_tls),
		IN_DIRECTORY(reads_a_plugin),
		IN_DIRECTORY(refuses_other_forms_by_name_and_line),
		IN_DIRECTORY(refuses_broken_files),
		IN_DIRECTORY(the_first_file_to_define_a_name_wins),
		IN_DIRECTORY(falls_back_to_home_and_then_the_pod),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
