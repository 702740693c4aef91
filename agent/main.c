#include <signal.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cmd/command.h"
#include "cmd/help.h"

/* Weak while the commands are being written: one that is absent ends up as NULL. */
extern const struct command command_agent __attribute__((weak)), command_status __attribute__((weak)),
	command_probe __attribute__((weak)), command_verify __attribute__((weak)),
	command_denials __attribute__((weak)), command_audit __attribute__((weak)),
	command_can_i __attribute__((weak)), command_who_can __attribute__((weak)),
	command_uninstall __attribute__((weak)), command_install_unit __attribute__((weak)),
	command_health __attribute__((weak)), command_completion __attribute__((weak)),
	command_manual __attribute__((weak)), command_controller __attribute__((weak)),
	command_quotas __attribute__((weak));

static const struct command *const planned[] = {
	&command_agent,  &command_status,    &command_probe,        &command_verify,     &command_denials,
	&command_audit,  &command_can_i,     &command_who_can,      &command_controller, &command_quotas,
	&command_health, &command_uninstall, &command_install_unit, &command_completion, &command_manual,
};
const struct command *commands[ARRAY_SIZE(planned) + 1];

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
	size_t count = 0;

	EACH (command, planned)
		if (*command)
			commands[count++] = *command;

	/* A closed pipe must not end a command before it has cleaned up. */
	signal(SIGPIPE, SIG_IGN);

	int status = run(program, argc - 1, argv + 1);

	if (status >= 0 && fflush(stdout) != 0)
		status = error_errno("cannot write the output");
	if (status >= 0)
		return status;
	if (status != -EPIPE) {
		fputs("podfence: ", stderr);
		text_write_printable(stderr, error_message());
		putc('\n', stderr);
	}
	return EXIT_UNKNOWN;
}
