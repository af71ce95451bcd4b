#include "cli/job_text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "result/fingerprint.h"

static void add_text(fewcast_text *out, const char *key, const char *value) {
    if (!value) return;
    const char *quote = strchr(value, '"') ? "'" : "\"";
    fewcast_text_printf(out, "%s = %s%s%s\n", key, quote, value, quote);
}

static void add_path(fewcast_text *out, const char *key, const char *path) {
    char absolute[PATH_MAX];
    add_text(out, key,
             path && strcmp(path, "-") != 0 && realpath(path, absolute) ? absolute : path);
}

static void add_list(fewcast_text *out, const char *key, const fewcast_list *list) {
    if (list->count == 0) return;
    fewcast_text_printf(out, "%s = ", key);
    fewcast_list_format(list, out);
    fewcast_text_printf(out, "\n");
}

static void add_episodes(fewcast_text *out, const fewcast_plan *plan) {
    const fewcast_job *job = plan->job;
    fewcast_text_printf(out, "episodes = %" PRIu64 "\n", plan->total_episodes);
    if (job->shard_count > 1)
        fewcast_text_printf(out, "shard = %u/%u\n", job->shard, job->shard_count);
    if (job->catalogue) {
        add_path(out, "catalogue", job->catalogue);
        return;
    }
    fewcast_text_printf(out, "sampler = %s\n", fewcast_sampler_name(job->sampler));
    bool own_shape = job->sampler == FEWCAST_SAMPLER_META_DATASET;
    add_list(out, "ways", own_shape ? &job->ways : &plan->ways);
    add_list(out, "shots", own_shape ? &job->shots : &plan->shots);
    uint32_t queries = own_shape ? job->queries : plan->queries;
    uint32_t reserve = own_shape ? job->reserve : plan->reserve;
    if (queries) fewcast_text_printf(out, "queries = %u\n", queries);
    if (!queries && !own_shape) fewcast_text_printf(out, "queries = all\n");
    if (reserve) fewcast_text_printf(out, "reserve = %u\n", reserve);
    fewcast_text_printf(out, "min-queries = %u\n", job->min_queries);
}

static void add_estimates(fewcast_text *out, const fewcast_job *job) {
    for (size_t e = 0; e < job->estimators.count; e++)
        fewcast_text_printf(out, "%s%s%s", e ? "," : "estimators = ", job->estimators.items[e].name,
                            e + 1 == job->estimators.count ? "\n" : "");
    fewcast_text_printf(out, "seed = %" PRIu64 "\ndraws = %" PRIu64 "\n", job->seed, job->draws);
    fewcast_text_printf(out, "mds = %s\nsolver = %s\ngram-memory = %" PRIu64 "\n",
                        fewcast_mds_name(job->mds), fewcast_solver_name(job->solver),
                        job->gram_memory);
}

static void add_bank(fewcast_text *out, const fewcast_bank_spec *bank) {
    fewcast_text_printf(out, "\n[bank]\n");
    add_text(out, "name", bank->name);
    add_path(out, "bank", bank->path);
    add_path(out, "labels", bank->labels);
    add_text(out, "features-key", bank->features_key);
    add_text(out, "labels-key", bank->labels_key);
    add_text(out, "label-column", bank->label_column);
    for (size_t j = 0; j < bank->join_count; j++)
        add_path(out, "join", bank->joins[j]);
    add_text(out, "classes", bank->classes);
    if (bank->drop_duplicates) fewcast_text_printf(out, "drop-duplicates = yes\n");
    add_text(out, "preprocess", bank->preprocess);
    add_path(out, "base", bank->base);
    add_text(out, "base-classes", bank->base_classes);
    add_path(out, "calibration", bank->calibration);
}

void fewcast_job_text(const fewcast_plan *plan, fewcast_text *out) {
    add_episodes(out, plan);
    add_estimates(out, plan->job);
    for (size_t b = 0; b < plan->job->bank_count; b++)
        add_bank(out, &plan->job->banks[b]);
}
