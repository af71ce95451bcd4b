#include "job/job.h"

#include <stdlib.h>

#include "base/memory.h"

fewcast_job fewcast_job_defaults(void) {
    return (fewcast_job){.draws = 10000,
                         .min_queries = 10,
                         .shard_count = 1,
                         .gram_memory = FEWCAST_DEFAULT_GRAM_MEMORY};
}

void fewcast_bank_spec_clear(fewcast_bank_spec *spec) {
    char *strings[] = {spec->name,       spec->path,         spec->labels,     spec->features_key,
                       spec->labels_key, spec->label_column, spec->classes,    spec->preprocess,
                       spec->base,       spec->base_classes, spec->calibration};
    for (size_t i = 0; i < sizeof strings / sizeof *strings; i++)
        free(strings[i]);
    fewcast_free_strings(spec->joins, spec->join_count);
    *spec = (fewcast_bank_spec){0};
}

void fewcast_job_clear(fewcast_job *job) {
    for (size_t b = 0; b < job->bank_count; b++)
        fewcast_bank_spec_clear(&job->banks[b]);
    free(job->banks);
    free(job->ways.values);
    free(job->shots.values);
    free(job->estimators.items);
    free(job->catalogue);
    *job = (fewcast_job){0};
}
