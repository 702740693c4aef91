#pragma once

#include <stdio.h>

#include "cmd/command.h"

void help_print_overview(FILE *out, const char *program);
void help_print_command(FILE *out, const char *program, const struct command *command);
