#include "cli/help.h"

/* No line that we write starts with a dot or a quote, so only dashes and backslashes matter. */
static void print_roff(const char *text) {
    for (; *text; text++) {
        if (*text == '-' || *text == '\\') putchar('\\');
        putchar(*text == '\\' ? 'e' : *text);
    }
}

static void print_option(const fewcast_option *option) {
    printf(".TP\n\\fB\\-\\-");
    print_roff(option->name);
    printf("\\fR \\fI");
    print_roff(option->value ? option->value : "");
    printf("\\fR\n");
    print_roff(fewcast_option_help(option, (char[FEWCAST_LONGEST_HELP]){0}));
    putchar('\n');
}

static void print_command(const fewcast_command *command) {
    printf(".SS \"fewcast %s ", command->name);
    print_roff(command->usage);
    printf("\"\n");
    print_roff(command->summary);
    printf(".\n");
    const char *binding = fewcast_bank_binding_help(command);
    if (binding) {
        print_roff(binding);
        putchar('\n');
    }
    printf(".PP\n.EX\n");
    print_roff(command->example);
    printf("\n.EE\n");
    for (const fewcast_option *row = fewcast_options; row->name; row++)
        if (row->commands & command->bit) print_option(row);
}

void fewcast_print_man_page(void) {
    printf(
        ".TH FEWCAST 1 \"\" \"fewcast " FEWCAST_VERSION "\" \"User Commands\"\n"
        ".SH NAME\n"
        "fewcast \\- predict a few\\-shot classifier's accuracy from its few labelled examples\n"
        ".SH SYNOPSIS\n"
        ".B fewcast\n"
        ".I command\n"
        ".RI [ options ]\n"
        ".SH DESCRIPTION\n"
        "fewcast estimates the accuracy of a nearest\\-class\\-mean classifier from the feature\n"
        "vectors that it is built on, and measures such estimates over many episodes, alone or\n"
        "under\n"
        ".BR mpirun (1).\n"
        "Results go to standard output; progress, warnings and errors to standard error.\n"
        ".SH COMMANDS\n");
    for (const fewcast_command *row = fewcast_commands; row->name; row++)
        print_command(row);
    printf(".SH EXIT STATUS\n"
           ".TP\n0\nDone.\n"
           ".TP\n2\nBad usage or input.\n"
           ".TP\n75\nStopped with the work saved. The same command resumes it.\n"
           ".TP\n1\nAny other failure.\n"
           ".SH FILES\n"
           "The manual is in share/doc/fewcast under the installation's prefix. The example bank,\n"
           "job files and Slurm scripts are in share/fewcast.\n");
}
