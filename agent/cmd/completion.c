#include <string.h>

#include "base/text.h"
#include "cmd/command.h"

enum value_kind { VALUE_NONE, VALUE_CHOICE, VALUE_FILE, VALUE_DIRECTORY, VALUE_FREE };

static const struct command_option help_option = {.name = "help", .letter = 'h', .help = "Show the help"};

/* The command's options, and then --help. */
static const struct command_option *option_at(const struct command *command, size_t index)
{
	const struct command_option *option = command_option_at(command, index);

	return option || (index > 0 && !command_option_at(command, index - 1)) ? option : &help_option;
}

static enum value_kind kind_of_placeholder(const char *placeholder)
{
	if (!placeholder)
		return VALUE_NONE;
	if (strstr(placeholder, "FILE") || strstr(placeholder, "PATH"))
		return VALUE_FILE;
	return strstr(placeholder, "DIR") ? VALUE_DIRECTORY : VALUE_FREE;
}

static enum value_kind kind_of_option(const struct command_option *option)
{
	return option->choices ? VALUE_CHOICE : kind_of_placeholder(option->argument);
}

/* Operands spelled as "bash|zsh|fish" are choices. */
static enum value_kind kind_of_operands(const struct command *command)
{
	const char *operands = command->operands;

	if (operands && strchr(operands, '|') && !operands[strspn(operands, "abcdefghijklmnopqrstuvwxyz-|")])
		return VALUE_CHOICE;
	return kind_of_placeholder(operands);
}

static void print_choices(const char *choices)
{
	for (; *choices; choices++)
		putchar(*choices == '|' ? ' ' : *choices);
}

/* For use inside single quotes. The characters in `escaped` get a backslash. */
static void print_quoted(const char *text, const char *escaped)
{
	for (; *text; text++) {
		if (strchr(escaped, *text))
			printf("\\%c", *text);
		else if (*text == '\'')
			fputs("'\\''", stdout);
		else
			putchar(*text);
	}
}

static void print_bash_reply(enum value_kind kind, const char *choices)
{
	static const char *const replies[] = {
		[VALUE_NONE] = ":",
		[VALUE_CHOICE] = "words='",
		[VALUE_FILE] = "compopt -o default",
		[VALUE_DIRECTORY] = "compopt -o dirnames",
		[VALUE_FREE] = ":",
	};

	fputs(replies[kind], stdout);
	if (kind == VALUE_CHOICE) {
		print_choices(choices);
		putchar('\'');
	}
	puts(" ;;");
}

static void print_bash_command(const struct command *command)
{
	const struct command_option *option;

	for (size_t i = 0; (option = option_at(command, i)); i++) {
		if (!option->argument)
			continue;
		printf("\t%s,--%s,*", command->name, option->name);
		if (option->letter)
			printf(" | %s,-%c,*", command->name, option->letter);
		fputs(") ", stdout);
		print_bash_reply(kind_of_option(option), option->choices);
	}
	printf("\t%s,*,-*) words='", command->name);
	for (size_t i = 0; (option = option_at(command, i)); i++)
		printf("%s--%s", i ? " " : "", option->name);
	printf("' ;;\n\t%s,*) ", command->name);
	print_bash_reply(kind_of_operands(command), command->operands);
}

static void print_bash(void)
{
	fputs("# shellcheck shell=bash\n"
	      "_podfence() {\n"
	      "\tlocal current=$2 previous=$3 command=${COMP_WORDS[1]} words='' word\n"
	      "\t((COMP_CWORD > 1)) || command=help\n"
	      "\t# Bash splits --option=value into three words.\n"
	      "\t[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
	      "\tcase $command,$previous,$current in\n"
	      "\thelp,*) words='--help --version",
	      stdout);
	for (const struct command *const *command = commands; *command; command++)
		printf(" %s", (*command)->name);
	puts("' ;;");
	for (const struct command *const *command = commands; *command; command++)
		print_bash_command(*command);
	puts("\tesac\n"
	     "\tCOMPREPLY=()\n"
	     "\tfor word in $words; do [[ $word != \"$current\"* ]] || COMPREPLY+=(\"$word\"); done\n"
	     "}\n"
	     "complete -F _podfence podfence kubectl-podfence");
}

/* Ends a quoted specification of _arguments. */
static void print_zsh_value(enum value_kind kind, const char *choices)
{
	static const char *const actions[] = {
		[VALUE_NONE] = "",
		[VALUE_CHOICE] = ":value:(",
		[VALUE_FILE] = ":file:_files",
		[VALUE_DIRECTORY] = ":directory:_files -/",
		[VALUE_FREE] = ":value:()",
	};

	fputs(actions[kind], stdout);
	if (kind == VALUE_CHOICE) {
		print_choices(choices);
		putchar(')');
	}
	putchar('\'');
}

static void print_zsh_command(const struct command *command)
{
	const struct command_option *option;

	printf("\t%s) _arguments -s", command->name);
	for (size_t i = 0; (option = option_at(command, i)); i++) {
		const char *equals = option->argument ? "=" : "", *plus = option->argument ? "+" : "";

		if (option->letter)
			printf(" \\\n\t\t'*'{-%c%s,--%s%s}'[", option->letter, plus, option->name, equals);
		else
			printf(" \\\n\t\t'*--%s%s[", option->name, equals);
		print_quoted(option->help, "[]:\\");
		putchar(']');
		print_zsh_value(kind_of_option(option), option->choices);
	}
	if (command->operands) {
		fputs(" \\\n\t\t'*", stdout);
		print_zsh_value(kind_of_operands(command), command->operands);
	}
	puts(" ;;");
}

static void print_zsh(void)
{
	puts("#compdef podfence kubectl-podfence\n"
	     "_podfence() {\n"
	     "\tlocal -a subcommands=(");
	for (const struct command *const *command = commands; *command; command++) {
		printf("\t\t'%s:", (*command)->name);
		print_quoted((*command)->summary, "\\");
		puts("'");
	}
	puts("\t)\n"
	     "\tif ((CURRENT == 2)); then _describe command subcommands; return; fi\n"
	     "\tshift words\n"
	     "\t((CURRENT--))\n"
	     "\tcase $words[1] in\n"
	     "\thelp) _describe command subcommands ;;");
	for (const struct command *const *command = commands; *command; command++)
		print_zsh_command(*command);
	puts("\tesac\n"
	     "}\n"
	     "# Either loaded from $fpath for a completion, or sourced.\n"
	     "if [[ $funcstack[1] == _podfence ]]; then _podfence; else compdef _podfence podfence kubectl-podfence; fi");
}

static void print_fish_value(enum value_kind kind, const char *choices)
{
	if (kind == VALUE_FILE)
		fputs(" -F", stdout);
	if (kind == VALUE_DIRECTORY)
		fputs(" -f -a '(__fish_complete_directories)'", stdout);
	if (kind == VALUE_FREE)
		fputs(" -f", stdout);
	if (kind == VALUE_CHOICE) {
		fputs(" -f -a '", stdout);
		print_choices(choices);
		putchar('\'');
	}
}

static void print_fish_description(const char *text)
{
	fputs(" -d '", stdout);
	print_quoted(text, "'\\");
	puts("'");
}

static void print_fish_command(const struct command *command)
{
	const struct command_option *option;

	printf("complete -c podfence -n '__podfence_runs; or __podfence_runs help' -a %s", command->name);
	print_fish_description(command->summary);
	for (size_t i = 0; (option = option_at(command, i)); i++) {
		printf("complete -c podfence -n '__podfence_runs %s' -l %s%s", command->name, option->name,
		       option->argument ? " -r" : "");
		if (option->letter)
			printf(" -s %c", option->letter);
		print_fish_value(kind_of_option(option), option->choices);
		print_fish_description(option->help);
	}
	if (command->operands) {
		printf("complete -c podfence -n '__podfence_runs %s'", command->name);
		print_fish_value(kind_of_operands(command), command->operands);
		putchar('\n');
	}
}

static void print_fish(void)
{
	puts("function __podfence_runs\n"
	     "\tset -l words (commandline -opc)\n"
	     "\ttest \"$words[2]\" = \"$argv\"\n"
	     "end\n"
	     "complete -c kubectl-podfence -w podfence\n"
	     "complete -c podfence -f");
	for (const struct command *const *command = commands; *command; command++)
		print_fish_command(*command);
}

static int run(const struct invocation *invocation)
{
	static const struct {
		const char *name;
		void (*print)(void);
	} shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};

	EACH (shell, shells) {
		if (text_equal(shell->name, invocation->operands[0])) {
			shell->print();
			return EXIT_WELL;
		}
	}
	return error_set(-EINVAL, "expected %s, not \"%s\"", invocation->command->operands,
			 invocation->operands[0]);
}

const struct command command_completion = {
	.name = "completion",
	.summary = "Print a shell's completion script",
	.operands = "bash|zsh|fish",
	.min_operands = 1,
	.max_operands = 1,
	.examples = "  source <(podfence completion bash)\n"
		    "  podfence completion fish >~/.config/fish/completions/podfence.fish\n",
	.run = run,
};
