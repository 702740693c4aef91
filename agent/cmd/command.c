#include "cmd/command.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* getopt_long reports an option without a letter as this plus its index. */
enum { OPTION_LIMIT = 32, FIRST_LONG_CODE = 256 };

const struct command_option *command_option_at(const struct command *command, size_t index)
{
	EACH (table, command->options)
		for (const struct command_option *option = *table; option && option->name; option++)
			if (index-- == 0)
				return option;
	return NULL;
}

static bool is_choice(const char *choices, const char *value)
{
	for (size_t length; *choices; choices += length + (choices[length] == '|')) {
		length = strcspn(choices, "|");
		if (length == strlen(value) && memcmp(choices, value, length) == 0)
			return true;
	}
	return false;
}

static int record(struct invocation *invocation, const struct command_option *option, const char *value)
{
	if (option->choices && !is_choice(option->choices, value))
		return error_set(-EINVAL, "--%s takes %s, not \"%s\"", option->name, option->choices, value);
	return LIST_PUSH(&invocation->given, (struct given_option){option, value});
}

static int check_operands(const struct invocation *invocation)
{
	const struct command *command = invocation->command;

	if (invocation->operand_count < command->min_operands)
		return error_set(-EINVAL, "expected %s", command->operands);
	if (invocation->operand_count > command->max_operands)
		return error_set(-EINVAL, "unexpected argument \"%s\"",
				 invocation->operands[command->max_operands]);
	return 0;
}

int invocation_parse(struct invocation *invocation, int argc, char **argv)
{
	struct option long_options[OPTION_LIMIT + 2] = {{"help", no_argument, NULL, 'h'}};
	char letters[2 * OPTION_LIMIT + 3] = ":h";
	const struct command_option *option;

	for (size_t i = 0; i < OPTION_LIMIT && (option = command_option_at(invocation->command, i)); i++) {
		long_options[i + 1] =
			(struct option){option->name, option->argument ? required_argument : no_argument,
					NULL, option->letter ?: FIRST_LONG_CODE + (int)i};
		letters[strlen(letters)] = option->letter;
		if (option->letter && option->argument)
			letters[strlen(letters)] = ':';
	}

	optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
		size_t i = 0;

		if (code == ':')
			return error_set(-EINVAL, "%s needs a value", argv[optind - 1]);
		if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE && !strchr(letters, optopt))
			return error_set(-EINVAL, "unknown option -%c", optopt);
		if (code == '?')
			return error_set(-EINVAL, "unknown option %s", argv[optind - 1]);
		if (code == 'h') {
			invocation->wants_help = true;
			return 0;
		}
		while (long_options[i + 1].val != code)
			i++;
		TRY(record(invocation, command_option_at(invocation->command, i), optarg ?: ""));
	}
	invocation->operands = argv + optind;
	invocation->operand_count = (size_t)(argc - optind);
	return check_operands(invocation);
}

void invocation_done(struct invocation *invocation)
{
	LIST_DONE(&invocation->given);
}

const char *invocation_value_at(const struct invocation *invocation, const char *name, size_t index)
{
	LIST_EACH (given, &invocation->given)
		if (text_equal(given->option->name, name) && index-- == 0)
			return given->value;
	return NULL;
}

bool invocation_has(const struct invocation *invocation, const char *name)
{
	return invocation_value_at(invocation, name, 0) != NULL;
}

const char *invocation_value(const struct invocation *invocation, const char *name)
{
	const struct command_option *option;

	for (size_t i = invocation->given.count; i-- > 0;)
		if (text_equal(invocation->given.items[i].option->name, name))
			return invocation->given.items[i].value;
	for (size_t i = 0; (option = command_option_at(invocation->command, i)); i++)
		if (text_equal(option->name, name))
			return (option->environment ? getenv(option->environment) : NULL) ?: option->fallback;
	return NULL;
}

bool invocation_wants(const struct invocation *invocation, const char *format)
{
	return text_equal(invocation_value(invocation, "output"), format);
}

int invocation_number(const struct invocation *invocation, const char *name, int64_t min, int64_t max,
		      int64_t *number)
{
	const char *text = invocation_value(invocation, name) ?: "";
	char *rest;
	const int64_t value = strtoll(text, &rest, 10);

	if (rest == text || *rest || value < min || value > max)
		return error_set(-EINVAL, "--%s takes a number from %" PRId64 " to %" PRId64 ", not \"%s\"",
				 name, min, max, text);
	*number = value;
	return 0;
}

int invocation_duration_ms(const struct invocation *invocation, const char *name, int64_t *ms)
{
	static const struct {
		const char *suffix;
		int64_t ms;
	} units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}};
	const char *text = invocation_value(invocation, name) ?: "";
	char *rest;
	const int64_t value = strtoll(text, &rest, 10);

	EACH (unit, units) {
		if (value > 0 && value <= INT32_MAX && text_equal(rest, unit->suffix)) {
			*ms = value * unit->ms;
			return 0;
		}
	}
	return error_set(-EINVAL, "--%s takes a duration such as 500ms, 30s or 5m, not \"%s\"", name, text);
}
