#include "study/studies.h"

#include <string.h>

const fewcast_paper_study *fewcast_paper_study_find(const char *name) {
    static const fewcast_paper_study *const table[] = {&fewcast_study_kl, &fewcast_study_bias,
                                                       &fewcast_study_bound};
    for (size_t i = 0; name && i < sizeof table / sizeof *table; i++)
        if (strcmp(table[i]->study.name, name) == 0) return table[i];
    return NULL;
}
