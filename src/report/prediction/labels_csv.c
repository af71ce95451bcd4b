#include "report/prediction/labels_csv.h"

#include "report/draw/escape.h"

void fewcast_write_labels_csv(const fewcast_classification *classification, fewcast_text *out) {
    const fewcast_user_data *inputs = &classification->inputs;
    const fewcast_unlabelled_rows *unlabelled = &inputs->unlabelled;
    fewcast_text_printf(out, FEWCAST_LABELS_HEADER "%s\n", unlabelled->ids.count ? ",id" : "");
    for (size_t i = 0; i < unlabelled->listed; i++) {
        uint32_t row = unlabelled->pool->source_rows[i];
        fewcast_text_printf(out, "%u,", row);
        fewcast_escape_csv(out, fewcast_class_name(inputs, classification->labels[i]));
        fewcast_text_printf(out, ",%.6f", classification->probabilities[i]);
        const char *id = fewcast_row_id(&unlabelled->ids, row);
        if (id) {
            fewcast_text_append(out, ",", 1);
            fewcast_escape_csv(out, id);
        }
        fewcast_text_append(out, "\n", 1);
    }
}
