#include "io/content/missing.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/names.h"
#include "io/text/decimal.h"

static bool spells_missing(const char *name) {
    return fewcast_name_in(name, "nan null");
}

/* Among numbers "nan" is how a missing one is printed. Among words it may be a class. */
static void mark_missing(const fewcast_labels *labels, bool *missing) {
    bool numbers = true;
    for (size_t id = 0; id < labels->count && numbers; id++) {
        const char *name = labels->names[id];
        numbers = !*name || spells_missing(name) ||
                  fewcast_parse_decimal(name, strlen(name), '.', &(double){0});
    }
    for (size_t id = 0; id < labels->count; id++)
        missing[id] = !*labels->names[id] || (numbers && spells_missing(labels->names[id]));
}

/* `bank` has the classes of the labelled rows alone. */
static fewcast_status add_class_of_missing(const fewcast_labels *labels, const bool *missing,
                                           fewcast_bank *bank, fewcast_error *err) {
    char **names = fewcast_realloc(bank->class_names, bank->classes + 1, sizeof *names);
    if (!names) return fewcast_out_of_memory(err);
    bank->class_names = names;
    names[bank->classes] = fewcast_strdup("");
    if (!names[bank->classes]) return fewcast_out_of_memory(err);
    uint32_t last = (uint32_t)bank->classes++;
    uint32_t *classes = fewcast_alloc(labels->rows, sizeof *classes);
    if (!classes) return fewcast_out_of_memory(err);
    for (size_t row = 0, labelled = 0; row < labels->rows; row++)
        classes[row] = missing[labels->ids[row]] ? last : bank->labels[labelled++];
    free(bank->labels);
    bank->labels = classes;
    return FEWCAST_OK;
}

fewcast_status fewcast_labels_finish_with_missing(const fewcast_labels *labels,
                                                  const fewcast_labels *class_names,
                                                  fewcast_bank *bank, fewcast_warnings *warnings,
                                                  fewcast_error *err) {
    bool *missing = fewcast_alloc(labels->count, sizeof *missing);
    if (!missing) return fewcast_out_of_memory(err);
    mark_missing(labels, missing);
    fewcast_labels present = {.keep_order = labels->keep_order};
    fewcast_status status = FEWCAST_OK;
    for (size_t row = 0; row < labels->rows && status == FEWCAST_OK; row++) {
        const char *name = labels->names[labels->ids[row]];
        if (!missing[labels->ids[row]])
            status = fewcast_labels_add_text(&present, name, strlen(name), err);
    }
    if (status == FEWCAST_OK && present.rows > 0)
        status = fewcast_labels_finish(&present, class_names, bank, warnings, err);
    if (status == FEWCAST_OK && present.rows < labels->rows)
        status = add_class_of_missing(labels, missing, bank, err);
    fewcast_labels_free(&present);
    free(missing);
    return status;
}
