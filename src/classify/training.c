#include "classify/training.h"

#include <assert.h>
#include <math.h>
#include <string.h>

fewcast_status fewcast_training_init(fewcast_training *training, const fewcast_fit_request *request,
                                     fewcast_arena *arena, fewcast_error *err) {
    const fewcast_support_set *set = request->set;
    const uint32_t *sizes = fewcast_shots_at(set, request->step);
    size_t count = 0;
    for (size_t c = 0; c < set->ways; c++)
        count += sizes[c];
    uint32_t *rows = fewcast_arena_take(arena, 3 * count, sizeof *rows);
    if (!rows) return fewcast_out_of_memory(err);
    *training = (fewcast_training){.request = request,
                                   .ways = set->ways,
                                   .sizes = sizes,
                                   .shots = {set->vectors, rows, count},
                                   .classes = rows + count,
                                   .places = rows + 2 * count,
                                   .kernels = fewcast_kernels_in_use(),
                                   .arena = arena};
    size_t shot = 0;
    for (uint32_t c = 0; c < set->ways; c++) {
        assert(sizes[c] > 0);
        for (uint32_t place = set->start[c]; place < set->start[c] + sizes[c]; place++, shot++) {
            rows[shot] = set->rows[place];
            training->classes[shot] = c;
            training->places[shot] = place;
        }
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_training_poll(const fewcast_training *training, fewcast_error *err) {
    const fewcast_fit_request *request = training->request;
    if (request->poll && request->poll(request->poll_context))
        return fewcast_fail(err, FEWCAST_STOPPED, "stopped");
    return FEWCAST_OK;
}

bool fewcast_training_split(const fewcast_training *training, const uint32_t *held, size_t count,
                            fewcast_row_list *rows, uint32_t **sizes) {
    uint32_t *left = fewcast_arena_take(training->arena, training->ways + count, sizeof *left);
    if (!left) return false;
    uint32_t *listed = left + training->ways;
    memcpy(left, training->sizes, training->ways * sizeof *left);
    for (size_t i = 0; i < count; i++) {
        listed[i] = training->shots.rows[held[i]];
        assert(left[training->classes[held[i]]] > 1);
        left[training->classes[held[i]]]--;
    }
    *rows = (fewcast_row_list){training->shots.vectors, listed, count};
    *sizes = left;
    return true;
}

uint32_t fewcast_best_class(const double *scores, size_t ways, size_t stride) {
    double best = scores[0];
    double worst = scores[0];
    for (size_t c = 1; c < ways; c++) {
        best = scores[c * stride] > best ? scores[c * stride] : best;
        worst = scores[c * stride] < worst ? scores[c * stride] : worst;
    }
    double tied = best - FEWCAST_DOUBLE_ROUNDING * (fabs(best) + fabs(worst));
    uint32_t first = 0;
    for (uint32_t c = (uint32_t)ways; c-- > 0;)
        first = scores[c * stride] >= tied ? c : first;
    return first;
}

void fewcast_widen_rows(const fewcast_row_list *list, const double *origin, double *out) {
    size_t width = list->vectors.dimensions;
    const fewcast_kernels *kernels = fewcast_kernels_in_use();
    for (size_t i = 0; i < list->count; i++)
        kernels->widen(fewcast_listed_row(list, i), origin, width, out + i * width);
}
