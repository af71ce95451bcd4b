#include "cli/settings.h"

#include <stdlib.h>

#include "base/memory.h"

fewcast_status fewcast_settings_add(fewcast_settings *settings, const fewcast_option *option,
                                    const char *value, size_t bank, size_t line,
                                    fewcast_error *err) {
    fewcast_setting *grown = fewcast_realloc(settings->items, settings->count + 1, sizeof *grown);
    if (!grown) return fewcast_out_of_memory(err);
    settings->items = grown;
    char *copy = fewcast_strdup(value);
    if (!copy) return fewcast_out_of_memory(err);
    grown[settings->count++] = (fewcast_setting){option, copy, bank, line};
    return FEWCAST_OK;
}

const fewcast_setting *fewcast_settings_find(const fewcast_settings *settings,
                                             const fewcast_option *option, size_t bank) {
    for (size_t i = settings->count; i-- > 0;)
        if (settings->items[i].option == option && settings->items[i].bank == bank)
            return &settings->items[i];
    return NULL;
}

void fewcast_settings_clear(fewcast_settings *settings) {
    for (size_t i = 0; i < settings->count; i++)
        free(settings->items[i].value);
    free(settings->items);
    *settings = (fewcast_settings){0};
}
