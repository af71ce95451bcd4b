#include "cli/help.h"

#include <string.h>

enum { HELP_COLUMN = 26, LINE_WIDTH = 80 };

/* Prints `text` from `column`, where the cursor is, breaking lines between words. */
static void print_wrapped(const char *text, int column) {
    size_t room = (size_t)(LINE_WIDTH - column);
    while (strlen(text) > room) {
        const char *space = memrchr(text, ' ', room + 1);
        if (!space) break;
        printf("%.*s\n%*s", (int)(space - text), text, column, "");
        text = space + 1;
    }
    puts(text);
}

const char *fewcast_option_help(const fewcast_option *option, char text[FEWCAST_LONGEST_HELP]) {
    if (!option->preset) return option->help;
    (void)snprintf(text, FEWCAST_LONGEST_HELP, "%s (default %s)", option->help, option->preset);
    return text;
}

static void print_option(const fewcast_option *option) {
    int used = printf("  --%s %s", option->name, option->value ? option->value : "");
    if (used + 2 > HELP_COLUMN) {
        putchar('\n');
        used = 0;
    }
    printf("%*s", HELP_COLUMN - used, "");
    print_wrapped(fewcast_option_help(option, (char[FEWCAST_LONGEST_HELP]){0}), HELP_COLUMN);
}

static void print_group(const fewcast_command *command, fewcast_option_group group) {
    static const char *const titles[FEWCAST_GROUPS] = {"Features", "Episodes", "Estimates",
                                                       "The bank", "Output",   "Running"};
    bool titled = false;
    for (const fewcast_option *row = fewcast_options; row->name; row++) {
        if (row->group != group || !(row->commands & command->bit)) continue;
        if (!titled) printf("\n%s:\n", titles[group]);
        titled = true;
        print_option(row);
    }
}

static void print_estimators(const fewcast_command *command) {
    fewcast_text names = {0};
    for (size_t i = 0; fewcast_estimator_at(i); i++)
        if (!fewcast_estimator_at(i)->needs_queries || command->bit != FEWCAST_FOR_PREDICT)
            fewcast_text_printf(&names, "%s, ", fewcast_estimator_at(i)->name);
    fewcast_text_printf(&names, "and NAME+cal with a calibration");
    if (!names.failed) {
        printf("\nEstimators:\n  ");
        print_wrapped(names.data, 2);
    }
    fewcast_text_free(&names);
}

const char *fewcast_bank_binding_help(const fewcast_command *command) {
    if (command->operands == FEWCAST_OPERANDS_BANKS)
        return "An option about features applies to the file before it, or to every file when it "
               "stands before or after the whole list. Several files are ranked.";
    if (!fewcast_option_find("bank", command->bit)) return NULL;
    return "An option about features applies to the --bank before it, or to every bank when it "
           "comes first. A job file has the same names as 'key = value' lines, and a [bank NAME] "
           "section for each bank; flags win.";
}

void fewcast_print_command_help(const fewcast_command *command) {
    printf("usage: fewcast %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    for (int group = 0; group < FEWCAST_GROUPS; group++)
        print_group(command, (fewcast_option_group)group);
    if (fewcast_option_find("estimators", command->bit)) print_estimators(command);
    const char *binding = fewcast_bank_binding_help(command);
    if (binding) {
        putchar('\n');
        print_wrapped(binding, 0);
    }
    printf("\nExample:\n");
    for (const char *line = command->example; *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
}

void fewcast_print_overview(FILE *stream) {
    (void)fputs("usage: fewcast COMMAND [options]\n\n"
                "Predicts a few-shot classifier's accuracy from its few labelled examples.\n\n"
                "Commands:\n",
                stream);
    for (const fewcast_command *row = fewcast_commands; row->name; row++)
        (void)fprintf(stream, "  %-10s %s\n", row->name, row->summary);
    (void)fputs("\n'fewcast COMMAND --help' lists a command's options. --version, --man-page and\n"
                "--bash-completion print what they name.\n",
                stream);
}
