#include "node/boot_unit.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/file_replace.h"
#include "base/list.h"
#include "base/text.h"
#include "node/boot_program.h"

/* systemd keeps the unit that it read at boot, so all that an upgrade changes is behind fixed paths. */
#define PROGRAM_NAME "program"
#define PROGRAM_DIRECTORY BOOT_UNIT_HOME "/" PROGRAM_NAME
#define POLICY_NAME "policy.yaml"
#define SNAPSHOT_NAME "fallback-policy.yaml"
#define WANTS_DIRECTORY BOOT_UNIT_DIRECTORY "/multi-user.target.wants"

struct start_line {
	const char *executable, *loader_arguments, *policy, *fallback_policy;
};

static const char unit_head[] =
	"# Written by podfence install-unit.\n"
	"[Unit]\n"
	"Description=podfence guard against the metadata service\n"
	"# An order, not a requirement: the kubelet starts even if this unit fails.\n"
	"Before=kubelet.service k3s.service k3s-agent.service rke2-server.service rke2-agent.service\n"
	"Before=k0sworker.service k0scontroller.service snap.microk8s.daemon-kubelite.service\n"
	"StartLimitIntervalSec=300\n"
	"StartLimitBurst=10\n";

static const char unit_tail[] = "Type=notify\n"
				"TimeoutStartSec=15\n"
				"TimeoutStopSec=5\n"
				"# The agent exits when its program is replaced or removed.\n"
				"Restart=always\n"
				"RestartSec=5\n"
				"SyslogIdentifier=podfence\n"
				"CapabilityBoundingSet=CAP_BPF CAP_NET_ADMIN CAP_PERFMON\n"
				"NoNewPrivileges=yes\n"
				"ProtectSystem=strict\n"
				"ProtectHome=yes\n"
				"MemoryMax=256M\n"
				"\n"
				"[Install]\n"
				"WantedBy=multi-user.target\n";

/* Allows only what systemd takes literally, so that no word needs quoting. */
static int check_word(const char *word)
{
	static const char literal[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=,~+[]";

	if (!*word || word[strspn(word, literal)])
		return error_set(-EINVAL, "\"%s\" cannot go into a unit: use letters, digits and -_./:=,~+[]",
				 word);
	return 0;
}

static int check_path(const char *path)
{
	return *path == '/' ? 0 : error_set(-EINVAL, "\"%s\" is not an absolute path", path);
}

static int write_unit(FILE *out, const struct start_line *start, const struct boot_unit *unit)
{
	for (size_t i = 0; i < unit->agent_option_count; i++)
		TRY(check_word(unit->agent_options[i]));
	fprintf(out, "%sConditionPathExists=%s\n\n[Service]\nExecStart=%s%s agent --standby", unit_head,
		start->executable, start->executable, start->loader_arguments);
	if (start->policy)
		fprintf(out, " --policy %s --fallback-policy %s", start->policy, start->fallback_policy);
	for (size_t i = 0; i < unit->agent_option_count; i++)
		fprintf(out, " %s", unit->agent_options[i]);
	fprintf(out, "\n%s", unit_tail);
	return 0;
}

int boot_unit_print(FILE *out, const char *program, const struct boot_unit *unit)
{
	const char *const paths[] = {program, unit->policy_path ?: program};

	EACH (path, paths) {
		TRY(check_path(*path));
		TRY(check_word(*path));
	}
	/* An empty file is the default policy. */
	return write_unit(out, &(struct start_line){program, "", unit->policy_path, "/dev/null"}, unit);
}

static int install_home(const char *home, const struct boot_unit *unit)
{
	CLEANUP(free) char *snapshot_path = NULL, *program = NULL;
	const char *snapshot = unit->snapshot ?: "";

	TRY(file_path(home, SNAPSHOT_NAME, &snapshot_path));
	TRY(file_path(home, PROGRAM_NAME, &program));
	TRY(file_make_directories(home));
	if (unit->snapshot || access(snapshot_path, F_OK) < 0)
		TRY(file_replace(home, SNAPSHOT_NAME, snapshot, strlen(snapshot), 0600));
	TRY(file_replace_link(home, POLICY_NAME, unit->policy_path ?: SNAPSHOT_NAME));
	TRY(boot_program_install(program));
	return file_sync_directory(home);
}

int boot_unit_install(const char *host_root, const struct boot_unit *unit)
{
	static const struct start_line start = {
		.executable = PROGRAM_DIRECTORY "/" BOOT_PROGRAM_LOADER,
		.loader_arguments = " --inhibit-cache --library-path " PROGRAM_DIRECTORY " " PROGRAM_DIRECTORY
				    "/" BOOT_PROGRAM_BINARY,
		.policy = BOOT_UNIT_HOME "/" POLICY_NAME,
		.fallback_policy = BOOT_UNIT_HOME "/" SNAPSHOT_NAME,
	};
	CLEANUP(free) char *home = NULL, *units = NULL, *wants = NULL;
	CLEANUP_DONE(text_stream_done) struct text_stream text = {0};

	if (unit->policy_path)
		TRY(check_path(unit->policy_path));
	TRY(text_stream_open(&text));
	TRY(write_unit(text.out, &start, unit));
	TRY(text_stream_finish(&text));
	TRY(file_path(host_root, BOOT_UNIT_HOME, &home));
	TRY(file_path(host_root, BOOT_UNIT_DIRECTORY, &units));
	TRY(file_path(host_root, WANTS_DIRECTORY, &wants));

	/* Enabled last, so that a boot never finds half of it. */
	TRY(install_home(home, unit));
	TRY(file_make_directories(wants));
	TRY(file_replace(units, BOOT_UNIT_NAME, text.text, text.size, 0644));
	return file_replace_link(wants, BOOT_UNIT_NAME, BOOT_UNIT_DIRECTORY "/" BOOT_UNIT_NAME);
}

static bool is_empty(const char *path)
{
	CLEANUP(closedir) DIR *directory = opendir(path);

	return directory && !file_next_entry(directory);
}

int boot_unit_remove(const char *host_root)
{
	static const char *const parts[] = {
		WANTS_DIRECTORY "/" BOOT_UNIT_NAME,
		BOOT_UNIT_DIRECTORY "/" BOOT_UNIT_NAME,
		PROGRAM_DIRECTORY,
	};
	CLEANUP(free) char *home = NULL;
	bool found = false;

	EACH (part, parts) {
		CLEANUP(free) char *path = NULL;

		TRY(file_path(host_root, *part, &path));
		if (lstat(path, &(struct stat){0}) < 0 && (errno == ENOENT || errno == ENOTDIR))
			continue;
		TRY(file_remove_tree(path));
		found = true;
	}
	TRY(file_path(host_root, BOOT_UNIT_HOME, &home));

	const int code = file_remove_tree(home);

	/* A mount point is emptied, and then refuses to go: it is busy, or the directory above is read-only.
	 */
	return code < 0 && !is_empty(home) ? code : found;
}
