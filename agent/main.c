#include <signal.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cmd/command.h"
#include "cmd/help.h"

extern const struct command command_agent, command_status, command_probe, command_verify, command_denials,
	command_audit, command_can_i, command_who_can, command_controller, command_quotas, command_health,
	command_uninstall, command_install_unit, command_completion, command_manual;

const struct command *const commands[] = {
	&command_agent,        &command_status,     &command_probe,  &command_verify,
	&command_denials,      &command_audit,      &command_can_i,  &command_who_can,
	&command_controller,   &command_quotas,     &command_health, &command_uninstall,
	&command_install_unit, &command_completion, &command_manual, NULL,
};

static const struct command *find_command(const char *name)
{
	for (const struct command *const *command = commands; *command; command++)
		if (text_equal((*command)->name, name))
			return *command;
	return NULL;
}

static int run(const char *program, int argc, char **argv)
{
	CLEANUP_DONE(invocation_done) struct invocation invocation = {.program = program};
	const char *name = argv[0];

	if (!name) {
		help_print_overview(stderr, program);
		return EXIT_UNKNOWN;
	}
	if (text_equal(name, "--version") || text_equal(name, "version")) {
		puts("podfence " PODFENCE_VERSION);
		return EXIT_WELL;
	}
	if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help")) {
		if (find_command(argv[1]))
			help_print_command(stdout, program, find_command(argv[1]));
		else
			help_print_overview(stdout, program);
		return EXIT_WELL;
	}

	invocation.command = find_command(name);
	if (!invocation.command)
		return error_set(-EINVAL, "unknown command \"%s\"; see \"%s --help\"", name, program);
	if (!invocation.command->run)
		return error_set(
			-ENOSYS,
			"this build is for laptops, and lacks \"%s\": use the image, the package or \"make install\"",
			name);
	if (invocation_parse(&invocation, argc, argv) < 0)
		return error_set(-EINVAL, "%s; see \"%s %s --help\"", error_message(), program, name);
	if (!invocation.wants_help)
		return invocation.command->run(&invocation);
	help_print_command(stdout, program, invocation.command);
	return EXIT_WELL;
}

int main(int argc, char **argv)
{
	const char *program = text_ends_with(argv[0], "kubectl-podfence") ? "kubectl podfence" : "podfence";

	/* A closed pipe must not end a command before it has cleaned up. */
	signal(SIGPIPE, SIG_IGN);

	int status = run(program, argc - 1, argv + 1);

	if (status >= 0 && fflush(stdout) != 0)
		status = error_errno("cannot write the output");
	if (status >= 0)
		return status;
	if (status != -EPIPE) {
		text_write_line(stderr, "podfence: ", error_message());
	}
	return EXIT_UNKNOWN;
}
