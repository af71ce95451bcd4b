/* Everything that is written from the tables of commands and options. */
#ifndef FEWCAST_CLI_HELP_H
#define FEWCAST_CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

enum { FEWCAST_LONGEST_HELP = 256 };

void fewcast_print_overview(FILE *stream);
void fewcast_print_command_help(const fewcast_command *command);
void fewcast_print_man_page(void);
void fewcast_print_bash_completion(void);

/* The option's help, followed by its default. */
const char *fewcast_option_help(const fewcast_option *option, char text[FEWCAST_LONGEST_HELP]);
/* How a bank's options find their bank, in a command that takes several; else NULL. */
const char *fewcast_bank_binding_help(const fewcast_command *command);

#endif
