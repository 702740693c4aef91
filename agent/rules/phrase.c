#include "rules/phrase.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *phrase_append(struct phrase *phrase, const char *format, ...)
{
	const size_t used = strlen(phrase->text);
	va_list arguments;

	va_start(arguments, format);
	const bool cut = vsnprintf(phrase->text + used, PHRASE_SIZE - used, format, arguments) >=
			 (int)(PHRASE_SIZE - used);

	va_end(arguments);
	/* A cut must not leave part of a UTF-8 character. */
	for (size_t end = PHRASE_SIZE - 1; cut && end-- > 0 && phrase->text[end] & 0x80;)
		phrase->text[end] = '\0';
	return phrase->text;
}

const char *phrase_shell_word(const char *name)
{
	return *name && *name != '-' && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.")]
		       ? name
		       : "NAME";
}
