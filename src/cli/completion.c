#include <ctype.h>
#include <string.h>

#include "cli/help.h"

static void print_choices(const char *choices) {
    for (; *choices && *choices != ' '; choices++)
        putchar(*choices == '|' ? ' ' : *choices);
}

static void print_values(const fewcast_command *command, const fewcast_option *option) {
    printf("    '%s --%s') words='", command->name, option->name);
    if (islower((unsigned char)option->value[0])) print_choices(option->value);
    for (size_t i = 0; option->type == FEWCAST_VALUE_ESTIMATORS && fewcast_estimator_at(i); i++)
        printf("%s ", fewcast_estimator_at(i)->name);
    printf("' ;;\n");
}

static void print_command(const fewcast_command *command) {
    for (const fewcast_option *row = fewcast_options; row->name; row++)
        if ((row->commands & command->bit) && row->value && !fewcast_option_is_path(row))
            print_values(command, row);
    if (command->operands == FEWCAST_OPERANDS_WORD_AND_JOB) {
        printf("    '%s %s') words='", command->name, command->name);
        print_choices(command->usage);
        printf("' ;;\n");
    }
    printf("    '%s '*)\n        [[ $word == -* ]] || return 0\n        words='--help",
           command->name);
    for (const fewcast_option *row = fewcast_options; row->name; row++)
        if (row->commands & command->bit) printf(" --%s", row->name);
    printf("' ;;\n");
}

void fewcast_print_bash_completion(void) {
    printf("# Bash completion for fewcast. Where no word fits, Bash offers file names.\n"
           "_fewcast() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
           "    local command=${COMP_WORDS[1]} words='' listed=''\n"
           "    COMPREPLY=()\n"
           "    [[ $COMP_CWORD -gt 1 && $command != help ]] || command=''\n"
           "    case \"$command $before\" in\n");
    for (const fewcast_command *row = fewcast_commands; row->name; row++)
        print_command(row);
    printf("    ' '*) words='help --help --version");
    for (const fewcast_command *row = fewcast_commands; row->name; row++)
        printf(" %s", row->name);
    printf("' ;;\n"
           "    esac\n"
           "    [[ $word != *,* ]] || listed=${word%%,*},\n"
           "    mapfile -t COMPREPLY < <(compgen -P \"$listed\" -W \"$words\" -- \"${word##*,}\")\n"
           "}\n"
           "complete -o default -F _fewcast fewcast\n");
}
