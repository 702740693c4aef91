/* A command as data. Parsing, --help, the man page and shell completion all read the same tables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/list.h"

enum exit_status {
	EXIT_WELL = 0,    /* all is well, or yes */
	EXIT_FINDING = 1, /* a finding or a leak, or no */
	EXIT_UNKNOWN = 2, /* could not tell */
};

/* An array of these ends with an empty one. */
struct command_option {
	const char *name;
	char letter;
	/* The placeholder for its value, such as "FILE"; NULL for a switch. */
	const char *argument;
	const char *help;
	/* When the option is not given: this environment variable, and then this value. */
	const char *environment, *fallback;
	/* The only values allowed, as "table|json". */
	const char *choices;
};

/* -o, whose default is a table. */
#define OUTPUT_OPTION(formats, text)                                                                         \
	{                                                                                                    \
		.name = "output", .letter = 'o', .argument = "FORMAT", .help = (text), .fallback = "table",  \
		.choices = (formats)                                                                         \
	}

struct invocation;

struct command {
	const char *name;
	/* One line, and then any number of paragraphs. */
	const char *summary, *description;
	/* The operands as usage shows them, and how many there may be. */
	const char *operands;
	size_t min_operands, max_operands;
	/* Its own options, and tables that it shares with other commands. */
	const struct command_option *options[4];
	/* Shell lines, each ended by a newline. */
	const char *examples;
	/* Returns an exit status, or an error, which is printed and becomes EXIT_UNKNOWN. NULL for a command
	 * that this build lacks. */
	int (*run)(const struct invocation *invocation);
};

struct given_option {
	const struct command_option *option;
	const char *value;
};

struct invocation {
	const struct command *command;
	/* "podfence", or "kubectl podfence" when run as a plugin. */
	const char *program;
	struct LIST_OF(struct given_option) given;
	char *const *operands;
	size_t operand_count;
	bool wants_help;
};

/* The table in main.c, ended by NULL. */
extern const struct command *const commands[];

/* The command's options in order; NULL past the last. */
const struct command_option *command_option_at(const struct command *command, size_t index);

/* `argv[0]` is the command's name. */
int invocation_parse(struct invocation *invocation, int argc, char **argv);
void invocation_done(struct invocation *invocation);

bool invocation_has(const struct invocation *invocation, const char *name);
/* The last value given, else the environment's or the fallback, else NULL. */
const char *invocation_value(const struct invocation *invocation, const char *name);
/* Whether -o is this format. */
bool invocation_wants(const struct invocation *invocation, const char *format);
/* Each value of an option that may repeat; NULL past the last. */
const char *invocation_value_at(const struct invocation *invocation, const char *name, size_t index);
int invocation_number(const struct invocation *invocation, const char *name, int64_t min, int64_t max,
		      int64_t *number);
/* Reads a duration such as 500ms, 30s, 5m or 1h. */
int invocation_duration_ms(const struct invocation *invocation, const char *name, int64_t *ms);
