#include "cmd/help.h"

void help_print_overview(FILE *out, const char *program)
{
	fprintf(out,
		"podfence keeps a Kubernetes tenant inside its namespace.\n\nUsage: %s COMMAND [OPTIONS]\n\nCommands:\n",
		program);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-13s %s\n", (*command)->name, (*command)->summary);
	fprintf(out,
		"\nExit status: 0 all is well (or yes), 1 a finding or a leak (or no), 2 could not tell.\n"
		"See \"%s COMMAND --help\" for a command's options, and \"%s --version\".\n",
		program, program);
}

static void print_option(FILE *out, const struct command_option *option)
{
	if (option->letter)
		fprintf(out, "  -%c, ", option->letter);
	else
		fputs("      ", out);
	fprintf(out, "--%s", option->name);
	if (option->argument)
		fprintf(out, " %s", option->choices ?: option->argument);
	fprintf(out, "\n          %s", option->help);
	if (option->environment)
		fprintf(out, " [$%s]", option->environment);
	if (option->fallback)
		fprintf(out, " (default: %s)", option->fallback);
	putc('\n', out);
}

void help_print_command(FILE *out, const char *program, const struct command *command)
{
	const struct command_option *option;

	fprintf(out, "%s.\n\nUsage: %s %s [OPTIONS]%s%s\n", command->summary, program, command->name,
		command->operands ? " " : "", command->operands ?: "");
	if (command->description)
		fprintf(out, "\n%s\n", command->description);
	for (size_t i = 0; (option = command_option_at(command, i)); i++) {
		if (i == 0)
			fputs("\nOptions:\n", out);
		print_option(out, option);
	}
	if (command->examples)
		fprintf(out, "\nExamples:\n%s", command->examples);
}
