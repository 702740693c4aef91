#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cmd/command.h"

#define TAGLINE "keep a Kubernetes tenant inside its namespace"
#define EXIT_STATUS                                                                                          \
	"The exit status is 0 if all is well (or yes), 1 for a finding or a leak (or no), and 2 if podfence\ncould not tell.\n"
#define PLUGIN "Installed as kubectl-podfence, it also runs as \"kubectl podfence\".\n"

/* What goes around each part of the manual. */
struct markup {
	const char *open, *close;
};

struct format {
	const char *head, *tail;
	struct markup heading, paragraph, block, options, term, meaning;
	/* Writes one line of prose, or of a block or term if `literal`. */
	void (*write)(const char *text, size_t length, bool literal);
};

static void write_roff(const char *text, size_t length, bool literal)
{
	(void)literal;
	if (length > 0 && *text == '.')
		fputs("\\&", stdout);
	for (size_t i = 0; i < length; i++) {
		const char *escape = text[i] == '-'    ? "\\-"
				     : text[i] == '\\' ? "\\e"
				     : text[i] == '\'' ? "\\(aq"
						       : NULL;

		if (escape)
			fputs(escape, stdout);
		else
			putchar(text[i]);
	}
}

static void write_markdown(const char *text, size_t length, bool literal)
{
	for (size_t i = 0; i < length; i++) {
		if (!literal && strchr("\\*<[$", text[i]))
			putchar('\\');
		putchar(text[i]);
	}
}

static const struct format roff = {
	.head = ".TH PODFENCE 1 \"\" \"podfence " PODFENCE_VERSION "\" \"User Commands\"\n"
		".nh\n.ad l\n"
		".SH NAME\npodfence \\- " TAGLINE "\n"
		".SH SYNOPSIS\n.B podfence\n.I COMMAND\n.RI [ OPTIONS ]\n"
		".SH DESCRIPTION\n" PLUGIN ".SH COMMANDS\n",
	.tail = ".SH EXIT STATUS\n" EXIT_STATUS ".SH SEE ALSO\n.BR kubectl (1)\n",
	.heading = {".SS ", "\n"},
	.paragraph = {".PP\n", ""},
	.block = {".PP\n.RS 4\n.nf\n", ".fi\n.RE\n"},
	.options = {"", ""},
	.term = {".TP\n\\fB", "\\fR\n"},
	.meaning = {"", "\n"},
	.write = write_roff,
};

static const struct format markdown = {
	.head = "<!-- Written by `make commands` from the tables in agent/cmd. -->\n"
		"# Commands\n\n" EXIT_STATUS PLUGIN,
	.tail = "",
	.heading = {"\n## ", "\n\n"},
	.paragraph = {"\n", ""},
	.block = {"\n```\n", "```\n"},
	.options = {"\n", ""},
	.term = {"- `", "`"},
	.meaning = {": ", "\n"},
	.write = write_markdown,
};

static void print_text(const struct format *format, const char *text, bool literal)
{
	format->write(text, strlen(text), literal);
}

/* Empty lines part paragraphs. Indented lines, and all lines if `literal`, are kept as they are. */
static void print_lines(const struct format *format, const char *text, bool literal)
{
	const struct markup *current = NULL;
	size_t indent = 0;

	for (size_t length; *text; text += length + (text[length] == '\n')) {
		const size_t spaces = strspn(text, " ");
		const struct markup *wanted = literal || spaces ? &format->block : &format->paragraph;

		length = strcspn(text, "\n");
		if (length == 0 && !literal)
			wanted = NULL;
		if (wanted != current) {
			printf("%s%s", current ? current->close : "", wanted ? wanted->open : "");
			current = wanted;
			indent = spaces;
		}
		if (!current)
			continue;

		const size_t skipped = spaces < indent ? spaces : indent;

		format->write(text + skipped, length - skipped, current == &format->block);
		putchar('\n');
	}
	fputs(current ? current->close : "", stdout);
}

static void print_option(const struct format *format, const struct command_option *option)
{
	fputs(format->term.open, stdout);
	if (option->letter)
		print_text(format, (const char[]){'-', option->letter, ',', ' ', '\0'}, true);
	print_text(format, "--", true);
	print_text(format, option->name, true);
	if (option->argument) {
		putchar(' ');
		print_text(format, option->choices ?: option->argument, true);
	}
	printf("%s%s", format->term.close, format->meaning.open);
	print_text(format, option->help, false);
	putchar('.');
	if (option->environment)
		printf(" Also read from the environment's %s.", option->environment);
	if (option->fallback) {
		fputs(" Default: ", stdout);
		print_text(format, option->fallback, false);
	}
	fputs(format->meaning.close, stdout);
}

static int print_command(const struct format *format, const struct command *command)
{
	CLEANUP(free)
	char *usage = text_format("podfence %s [OPTIONS]%s%s", command->name, command->operands ? " " : "",
				  command->operands ?: "");
	const struct command_option *option;

	if (!usage)
		return error_no_memory();
	fputs(format->heading.open, stdout);
	print_text(format, command->name, false);
	fputs(format->heading.close, stdout);
	print_text(format, command->summary, false);
	puts(".");
	print_lines(format, usage, true);
	print_lines(format, command->description ?: "", false);
	for (size_t i = 0; (option = command_option_at(command, i)); i++) {
		if (i == 0)
			fputs(format->options.open, stdout);
		print_option(format, option);
	}
	print_lines(format, command->examples ?: "", true);
	return 0;
}

static int run(const struct invocation *invocation)
{
	const struct format *format = invocation_wants(invocation, "markdown") ? &markdown : &roff;

	fputs(format->head, stdout);
	for (const struct command *const *command = commands; *command; command++)
		TRY(print_command(format, *command));
	fputs(format->tail, stdout);
	return EXIT_WELL;
}

static const struct command_option options[] = {
	{.name = "output",
	 .letter = 'o',
	 .argument = "FORMAT",
	 .help = "The format",
	 .fallback = "roff",
	 .choices = "roff|markdown"},
	{0},
};

const struct command command_manual = {
	.name = "manual",
	.summary = "Print the manual page",
	.options = {options},
	.examples = "  podfence manual | man -l -\n",
	.run = run,
};
