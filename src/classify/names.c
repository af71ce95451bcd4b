#include "classify/names.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "classify/table.h"

enum { NAME_SIZE = FEWCAST_CLASSIFIER_NAME_SIZE };

static bool spells(const char *text, size_t length, const char *name) {
    return strlen(name) == length && strncasecmp(text, name, length) == 0;
}

const fewcast_classifier *fewcast_classifier_row(const fewcast_classifier *classifier) {
    size_t length = strcspn(classifier->name, ":");
    size_t index = 0;
    while (fewcast_classifier_at(index) &&
           !spells(classifier->name, length, fewcast_classifier_at(index)->name))
        index++;
    return fewcast_classifier_at(index);
}

static size_t count_parameters(const fewcast_classifier *classifier) {
    size_t count = 0;
    while (count < FEWCAST_MOST_PARAMETERS && classifier->parameters[count].name)
        count++;
    return count;
}

/* Ends the message with the `choices`, and frees them. */
static fewcast_status refuse(const char *cause, fewcast_text *choices, fewcast_error *err) {
    bool failed = choices->failed;
    if (!failed) fewcast_error_set(err, "%s%s", cause, choices->data);
    fewcast_text_free(choices);
    return failed ? fewcast_out_of_memory(err) : FEWCAST_BAD_INPUT;
}

static fewcast_status refuse_classifier(const char *name, fewcast_error *err) {
    fewcast_text text = {0};
    fewcast_text_printf(&text, "'%.*s': choose from ", (int)strcspn(name, ":"), name);
    for (size_t i = 0; fewcast_classifier_at(i); i++)
        fewcast_text_printf(&text, "%s%s", i > 0 ? ", " : "", fewcast_classifier_at(i)->name);
    return refuse("unknown classifier ", &text, err);
}

static fewcast_status refuse_parameter(const char *cause, const fewcast_classifier *classifier,
                                       const char *item, fewcast_error *err) {
    const fewcast_classifier *row = fewcast_classifier_row(classifier);
    fewcast_text text = {0};
    fewcast_text_printf(&text, " '%.*s' in '%s': %s takes %s", (int)strcspn(item, ":"), item,
                        classifier->name, row->name, count_parameters(row) ? "" : "no parameters");
    for (size_t i = 0; i < count_parameters(row); i++) {
        const fewcast_parameter *parameter = &row->parameters[i];
        fewcast_text_printf(&text, "%s%s=%g (a %snumber from %.9g to %.9g)", i > 0 ? " and " : "",
                            parameter->name, parameter->value, parameter->whole ? "whole " : "",
                            parameter->lowest, parameter->highest);
    }
    return refuse(cause, &text, err);
}

/* `item` is NAME=VALUE, up to a colon or the end. */
static fewcast_status set_parameter(fewcast_classifier *classifier, const char *item, bool *given,
                                    fewcast_error *err) {
    size_t length = strcspn(item, "=:");
    size_t count = count_parameters(classifier);
    size_t index = 0;
    while (index < count && !spells(item, length, classifier->parameters[index].name))
        index++;
    if (index == count) return refuse_parameter("unknown parameter", classifier, item, err);
    if (given[index]) return refuse_parameter("repeated parameter", classifier, item, err);
    given[index] = true;
    fewcast_parameter *parameter = &classifier->parameters[index];
    const char *digits = item + length + (item[length] == '=');
    char *end = NULL;
    double value = parameter->value = strtod(digits, &end);
    bool is_number = end > digits && end == digits + strcspn(digits, ":");
    if (!is_number || !(value >= parameter->lowest && value <= parameter->highest) ||
        (parameter->whole && value != floor(value)))
        return refuse_parameter("bad value", classifier, item, err);
    return FEWCAST_OK;
}

static fewcast_status look_up(const char *text, size_t length, fewcast_classifier *out,
                              fewcast_error *err) {
    if (length >= NAME_SIZE)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the classifier '%.40s...' has a name of more than %d characters", text,
                            NAME_SIZE - 1);
    fewcast_classifier named = {0};
    memcpy(named.name, text, length);
    const fewcast_classifier *row = fewcast_classifier_row(&named);
    if (!row) return refuse_classifier(named.name, err);
    *out = *row;
    memcpy(out->name, named.name, NAME_SIZE);
    bool given[FEWCAST_MOST_PARAMETERS] = {false};
    fewcast_status status = FEWCAST_OK;
    for (const char *colon = strchr(named.name, ':'); colon && status == FEWCAST_OK;
         colon = strchr(colon + 1, ':'))
        status = set_parameter(out, colon + 1, given, err);
    return status;
}

fewcast_status fewcast_classifier_parse(const char *name, fewcast_classifier *out,
                                        fewcast_error *err) {
    return look_up(name, strlen(name), out, err);
}

void fewcast_classifier_canonical(const fewcast_classifier *classifier, char name[NAME_SIZE]) {
    const fewcast_classifier *row = fewcast_classifier_row(classifier);
    memcpy(name, row->name, NAME_SIZE);
    for (size_t i = 0; i < count_parameters(row); i++) {
        const fewcast_parameter *parameter = &classifier->parameters[i];
        if (parameter->value == row->parameters[i].value) continue;
        char digits[32];
        (void)snprintf(digits, sizeof digits, "%.15g", parameter->value);
        if (strtod(digits, NULL) != parameter->value)
            (void)snprintf(digits, sizeof digits, "%.17g", parameter->value);
        size_t length = strlen(name);
        (void)snprintf(name + length, NAME_SIZE - length, ":%s=%s", parameter->name, digits);
    }
}

/* A result could hold only one of two spellings, so the second is refused. */
static fewcast_status append(fewcast_classifiers *list, const fewcast_classifier *classifier,
                             fewcast_error *err) {
    char name[NAME_SIZE];
    char other[NAME_SIZE];
    fewcast_classifier_canonical(classifier, name);
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, classifier->name) == 0) return FEWCAST_OK;
        fewcast_classifier_canonical(&list->items[i], other);
        if (strcmp(name, other) == 0)
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "'%s' and '%s' are the same classifier",
                                list->items[i].name, classifier->name);
    }
    fewcast_classifier *items = fewcast_realloc(list->items, list->count + 1, sizeof *items);
    if (!items) return fewcast_out_of_memory(err);
    items[list->count++] = *classifier;
    list->items = items;
    return FEWCAST_OK;
}

static fewcast_status append_named(fewcast_classifiers *list, const char *text, size_t length,
                                   fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    if (spells(text, length, "all")) {
        for (size_t i = 0; fewcast_classifier_at(i) && status == FEWCAST_OK; i++)
            status = append(list, fewcast_classifier_at(i), err);
        return status;
    }
    fewcast_classifier classifier;
    status = look_up(text, length, &classifier, err);
    return status == FEWCAST_OK ? append(list, &classifier, err) : status;
}

fewcast_status fewcast_classifiers_parse(const char *text, fewcast_classifiers *list,
                                         fewcast_error *err) {
    static const char separators[] = ", \t\n";
    fewcast_classifiers parsed = {0};
    fewcast_status status = FEWCAST_OK;
    for (text += strspn(text, separators); *text && status == FEWCAST_OK;
         text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        status = append_named(&parsed, text, length, err);
        text += length;
    }
    if (status == FEWCAST_OK && parsed.count == 0)
        status = fewcast_fail(err, FEWCAST_BAD_INPUT, "the list of classifiers is empty");
    free(status == FEWCAST_OK ? list->items : parsed.items);
    if (status == FEWCAST_OK) *list = parsed;
    return status;
}
