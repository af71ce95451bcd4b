#include "job/job.h"

#include <string.h>

#include "base/memory.h"
#include "classify/table.h"
#include "study/studies.h"

typedef struct {
    const char *start;
    size_t length;
} span;

/* The end of a path without its extension: the file's name after as many of its `folders`. */
static span path_stem(const char *path, size_t folders) {
    if (strcmp(path, "-") == 0) path = "stdin";
    const char *slash = strrchr(path, '/');
    const char *start = slash ? slash + 1 : path;
    size_t length = strlen(start);
    if (length > 3 && strcmp(start + length - 3, ".gz") == 0) length -= 3;
    const char *dot = memrchr(start, '.', length);
    const char *end = dot && dot > start ? dot : start + length;
    for (; folders > 0 && start > path; folders--) {
        slash = memrchr(path, '/', (size_t)(start - 1 - path));
        start = slash ? slash + 1 : path;
    }
    return (span){start, (size_t)(end - start)};
}

static bool stem_is_shared(const fewcast_bank_spec *banks, size_t count, size_t index,
                           size_t folders) {
    span own = path_stem(banks[index].path, folders);
    for (size_t b = 0; b < count; b++) {
        span other = path_stem(banks[b].path, folders);
        if (b != index && other.length == own.length && !memcmp(other.start, own.start, own.length))
            return true;
    }
    return false;
}

static bool is_taken(const fewcast_bank_spec *banks, size_t count, const char *name) {
    for (size_t b = 0; b < count; b++)
        if (banks[b].name && strcmp(banks[b].name, name) == 0) return true;
    return false;
}

static fewcast_status name_bank(fewcast_bank_spec *banks, size_t count, size_t index,
                                fewcast_error *err) {
    bool folder_helps =
        stem_is_shared(banks, count, index, 0) && !stem_is_shared(banks, count, index, 1);
    span stem = path_stem(banks[index].path, folder_helps);
    fewcast_text name = {0};
    fewcast_text_append(&name, stem.start, stem.length);
    for (size_t number = 2; !name.failed && is_taken(banks, count, name.data); number++) {
        name.length = stem.length;
        fewcast_text_printf(&name, "-%zu", number);
    }
    if (name.failed) {
        fewcast_text_free(&name);
        return fewcast_out_of_memory(err);
    }
    banks[index].name = name.data;
    return FEWCAST_OK;
}

fewcast_status fewcast_name_banks(fewcast_bank_spec *banks, size_t count, fewcast_error *err) {
    for (size_t b = 0; b < count; b++)
        if (banks[b].name && is_taken(banks, b, banks[b].name))
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "two banks are named '%s'", banks[b].name);
    fewcast_status status = FEWCAST_OK;
    for (size_t b = 0; b < count && status == FEWCAST_OK; b++)
        if (!banks[b].name) status = name_bank(banks, count, b, err);
    return status;
}

const fewcast_classifier *fewcast_job_classifiers(const fewcast_job *job, size_t *count) {
    *count = job->classifiers.count ? job->classifiers.count : 1;
    return job->classifiers.count ? job->classifiers.items : fewcast_default_classifier();
}

bool fewcast_job_uses(const fewcast_job *job, const fewcast_estimator *estimator) {
    size_t count = 0;
    const fewcast_classifier *classifiers = fewcast_job_classifiers(job, &count);
    for (size_t k = 0; k < count; k++)
        if (fewcast_estimator_serves(estimator, &classifiers[k])) return true;
    return false;
}

size_t fewcast_job_unlabelled(const fewcast_job *job, const fewcast_pool *pool,
                              const fewcast_list *ways) {
    size_t queries = (size_t)job->queries * ways->values[ways->count - 1];
    return fewcast_min(job->unlabelled, queries > 0 ? queries : pool->rows);
}

fewcast_status fewcast_job_choose_study(fewcast_job *job, const char *name, fewcast_error *err) {
    const fewcast_paper_study *study = fewcast_paper_study_find(name);
    if (!study)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "unknown study '%s'; expected kl, bias or bound", name);
    if (job->sampler == FEWCAST_SAMPLER_META_DATASET)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "a study follows its measures against the shots, which the "
                            "meta-dataset sampler draws at random; choose another --sampler");
    job->study = &study->study;
    fewcast_status status = FEWCAST_OK;
    if (job->catalogue) return status;
    if (job->ways.count == 0) status = fewcast_parse_list(study->default_ways, &job->ways, err);
    if (status == FEWCAST_OK && job->shots.count == 0)
        status = fewcast_parse_list(study->default_shots, &job->shots, err);
    return status;
}
