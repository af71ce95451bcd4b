#include "result/fingerprint.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "estimate/calibration.h"
#include "kernels/kernels.h"
#include "kernels/linalg.h"

/* These lines come last, and a difference in them is only a warning. */
static const char *const ROUNDING_KEYS[] = {
    "kernels = ", "blas = ", "scalapack ways = ", "version = "};

const char *fewcast_mds_name(fewcast_mds mds) {
    return mds == FEWCAST_MDS_CLASSICAL ? "classical" : "smacof";
}

const char *fewcast_solver_name(fewcast_solver solver) {
    static const char *const names[] = {"auto", "local", "scalapack"};
    return names[solver];
}

static void append_on_one_line(fewcast_text *out, const char *string) {
    for (; *string; string++)
        fewcast_text_append(out, (unsigned char)*string < ' ' ? "?" : string, 1);
}

static void add_list(fewcast_text *out, const char *key, const fewcast_list *list) {
    fewcast_text_printf(out, "%s = ", key);
    fewcast_list_format(list, out);
    fewcast_text_printf(out, "\n");
}

static void add_catalogue(fewcast_text *out, const fewcast_catalogue *catalogue) {
    if (!catalogue) return;
    size_t episodes = catalogue->episodes;
    uint64_t starts = XXH3_64bits(catalogue->start, (episodes + 1) * sizeof *catalogue->start);
    size_t bytes = catalogue->start[episodes] * sizeof *catalogue->entries;
    fewcast_text_printf(out, "hash of the catalogue = %016" PRIx64 "\n",
                        (uint64_t)XXH3_64bits_withSeed(catalogue->entries, bytes, starts));
}

static void add_settings(fewcast_text *out, const fewcast_plan *plan) {
    const fewcast_job *job = plan->job;
    const fewcast_sampling *sampling = &plan->banks[0].sampler.sampling;
    fewcast_text_printf(out, "study = %s\n", job->study ? job->study->name : "none");
    fewcast_text_printf(out, "sampler = %s\n", fewcast_sampler_name(sampling->kind));
    add_catalogue(out, sampling->catalogue);
    add_list(out, "ways", &plan->ways);
    add_list(out, "shots", &plan->shots);
    fewcast_text_printf(out, "estimators = ");
    for (size_t e = 0; e < job->estimators.count; e++)
        fewcast_text_printf(out, "%s%s", e ? "," : "", job->estimators.items[e].name);
    fewcast_text_printf(out, "\nmeasures = %zu\n", job->study ? job->study->measure_count : 0);
    fewcast_text_printf(out, "seed = %" PRIu64 "\ndraws = %" PRIu64 "\n", job->seed, job->draws);
    fewcast_text_printf(out, "mds = %s\n", fewcast_mds_name(job->mds));
    fewcast_text_printf(out, "queries = %u\nreserve = %u\nmin-queries = %u\n", plan->queries,
                        plan->reserve, job->min_queries);
    fewcast_text_printf(out, "solver = %s\n", fewcast_solver_name(job->solver));
    fewcast_text_printf(out, "number of banks = %zu\n", job->bank_count);
}

static void add_bank_key(fewcast_text *out, const char *key, const char *bank) {
    fewcast_text_printf(out, "%s of bank ", key);
    append_on_one_line(out, bank);
    fewcast_text_printf(out, " = ");
}

static void add_bank(fewcast_text *out, const fewcast_plan *plan, size_t b,
                     const char *preprocess) {
    const char *name = plan->job->banks[b].name;
    const fewcast_source *source = &plan->banks[b].source;
    fewcast_text_printf(out, "name of bank %zu = ", b + 1);
    append_on_one_line(out, name);
    fewcast_text_printf(out, "\n");
    add_bank_key(out, "preprocess", name);
    fewcast_text_printf(out, "%s\n", preprocess);
    add_bank_key(out, "hash of the labels and classes", name);
    fewcast_text_printf(out, "%016" PRIx64 "\n", source->pool->labels_hash);
    add_bank_key(out, "hash of the features", name);
    fewcast_text_printf(out, "%016" PRIx64 "\n", source->pool->hash);
    add_bank_key(out, "calibration", name);
    if (source->calibration)
        fewcast_text_printf(out, "%016" PRIx64 "\n", fewcast_calibration_hash(source->calibration));
    else
        fewcast_text_printf(out, "none\n");
}

static void add_rounding(fewcast_text *out, const fewcast_plan *plan) {
    fewcast_text_printf(out, "%s%s\n%s", ROUNDING_KEYS[0], fewcast_kernels_name(),
                        ROUNDING_KEYS[1]);
    append_on_one_line(out, fewcast_blas_description());
    fewcast_text_printf(out, "\n%s", ROUNDING_KEYS[2]);
    size_t joint = 0;
    for (size_t g = 0; g < plan->job->bank_count * plan->ways.count; g++)
        if (plan->groups[g].always_joint)
            fewcast_text_printf(out, "%s%u", joint++ ? "," : "", plan->groups[g].most_ways);
    fewcast_text_printf(out, "%s\n", joint ? "" : "none");
    fewcast_text_printf(out, "%s%s\n", ROUNDING_KEYS[3], FEWCAST_VERSION);
}

void fewcast_fingerprint(const fewcast_plan *plan, const char *const *preprocess,
                         fewcast_text *out) {
    add_settings(out, plan);
    for (size_t b = 0; b < plan->job->bank_count; b++)
        add_bank(out, plan, b, preprocess[b]);
    add_rounding(out, plan);
}

void fewcast_fingerprint_of_output(const char *fingerprint, uint32_t shard, uint32_t shard_count,
                                   uint64_t total_episodes, fewcast_text *out) {
    fewcast_text_printf(out, "shard = %u/%u\n", shard, shard_count);
    if (shard_count > 1) fewcast_text_printf(out, "episodes = %" PRIu64 "\n", total_episodes);
    fewcast_text_printf(out, "%s", fingerprint);
}

static bool only_rounds(const char *line) {
    for (size_t i = 0; i < sizeof ROUNDING_KEYS / sizeof *ROUNDING_KEYS; i++)
        if (strncmp(line, ROUNDING_KEYS[i], strlen(ROUNDING_KEYS[i])) == 0) return true;
    return false;
}

fewcast_status fewcast_fingerprint_compare(const char *path, const char *theirs, const char *ours,
                                           fewcast_warnings *warnings, fewcast_error *err) {
    while (*theirs || *ours) {
        int their_length = (int)strcspn(theirs, "\n");
        int our_length = (int)strcspn(ours, "\n");
        if (their_length != our_length || memcmp(theirs, ours, (size_t)our_length) != 0) {
            if (!only_rounds(ours) || !only_rounds(theirs))
                return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                    "%s belongs to another job: it has \"%.*s\", not \"%.*s\"",
                                    path, their_length, theirs, our_length, ours);
            fewcast_warn(warnings,
                         "%s has \"%.*s\", not \"%.*s\": its values are as good, but not "
                         "bit-identical to those of one unbroken run",
                         path, their_length, theirs, our_length, ours);
        }
        theirs += their_length + (theirs[their_length] != '\0');
        ours += our_length + (ours[our_length] != '\0');
    }
    return FEWCAST_OK;
}
