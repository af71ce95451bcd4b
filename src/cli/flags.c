/* The command line. Flags are never abbreviated, so a new one cannot break a script. */
#include <stdio.h>
#include <string.h>

#include "cli/settings.h"

enum { LONGEST_FLAG = 64 };

static bool takes_bank_operands(const fewcast_command *command) {
    return command->operands == FEWCAST_OPERANDS_BANK ||
           command->operands == FEWCAST_OPERANDS_BANKS;
}

static const fewcast_option *bank_option(void) {
    return fewcast_option_find("bank", FEWCAST_FOR_SWEEP);
}

static fewcast_status unknown_flag(const fewcast_command *command, const char *word,
                                   const char *name, fewcast_error *err) {
    int length = (int)strcspn(word, "=");
    const char *nearest = fewcast_option_suggest(name, command->bit);
    bool is_another_commands =
        !fewcast_option_find(name, command->bit) && fewcast_option_find(name, ~command->bit);
    if (nearest && !is_another_commands)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s has no option %.*s; did you mean --%s?",
                            command->name, length, word, nearest);
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s has no option %.*s; see 'fewcast %s --help'",
                        command->name, length, word, command->name);
}

static fewcast_status find_flag(const fewcast_command *command, const char *word,
                                const fewcast_option **option, fewcast_error *err) {
    if (strcmp(word, "-o") == 0) word = "--output";
    if (strcmp(word, "-q") == 0) word = "--quiet";
    size_t dashes = strspn(word, "-");
    char name[LONGEST_FLAG];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(word + dashes, "="), word + dashes);
    *option = dashes == 2 ? fewcast_option_find(name, command->bit) : NULL;
    if (dashes == 2 && takes_bank_operands(command) && strcmp(name, "bank") == 0)
        *option = bank_option();
    return *option ? FEWCAST_OK : unknown_flag(command, word, name, err);
}

static fewcast_status add_flag(fewcast_settings *settings, const fewcast_option *option,
                               const char *value, fewcast_error *err) {
    if (option == bank_option()) settings->bank_count++;
    size_t bank = option->group == FEWCAST_GROUP_BANK ? settings->bank_count : 0;
    return fewcast_settings_add(settings, option, value, bank, 0, err);
}

/* Reads the flag at words[*at], and moves `*at` to the last word that it used. */
static fewcast_status read_flag(const fewcast_command *command, int count, char *const *words,
                                int *at, fewcast_settings *settings, fewcast_error *err) {
    const fewcast_option *option = NULL;
    fewcast_status status = find_flag(command, words[*at], &option, err);
    if (status != FEWCAST_OK) return status;

    const char *equals = strchr(words[*at], '=');
    const char *value = "";
    if (equals)
        value = equals + 1;
    else if (!option->value)
        value = "yes";
    else if (*at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
        value = words[++*at];
    if (!*value)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "--%s needs a value: --%s%s%s", option->name,
                            option->name, option->value ? " " : "=",
                            option->value ? option->value : "yes|no");
    return add_flag(settings, option, value, err);
}

/* In "predict a.npy b.npy --labels y.txt" the labels are meant for both files: options that
 * follow the whole list of files, with none inside it, go to every file. */
static void share_trailing_options(fewcast_settings *settings) {
    for (size_t i = 0; i < settings->count; i++) {
        const fewcast_setting *setting = &settings->items[i];
        if (setting->option != bank_option() && setting->bank > 0 &&
            setting->bank < settings->bank_count)
            return;
    }
    for (size_t i = 0; i < settings->count; i++)
        if (settings->items[i].option != bank_option()) settings->items[i].bank = 0;
}

fewcast_status fewcast_read_flags(const fewcast_command *command, int count, char *const *words,
                                  fewcast_settings *settings, fewcast_strings *operands,
                                  fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    bool flags_ended = false;
    size_t bank_operands = 0;
    for (int at = 0; at < count && status == FEWCAST_OK; at++) {
        const char *word = words[at];
        if (!flags_ended && strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && word[0] == '-' && word[1]) {
            status = read_flag(command, count, words, &at, settings, err);
        } else if (takes_bank_operands(command)) {
            status = add_flag(settings, bank_option(), word, err);
            bank_operands++;
        } else {
            status = fewcast_value_strings(word, operands, err);
        }
    }
    if (bank_operands > 1) share_trailing_options(settings);
    return status;
}
