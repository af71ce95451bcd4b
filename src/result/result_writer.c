#include "result/result_writer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "kernels/kernels.h"
#include "kernels/linalg.h"
#include "result/fingerprint.h"
#include "result/result_file.h"
#include "result/slab.h"
#include "sweep/blocks.h"

enum { FORMAT_VERSION = 1, HASH_TEXT = 17, EPISODES_A_WRITE = 4096 };

static const fewcast_pool *pool_of(const fewcast_plan *plan, size_t bank) {
    return plan->banks[bank].source.pool;
}

static size_t most_classes(const fewcast_plan *plan) {
    size_t classes = 0;
    for (size_t b = 0; b < plan->job->bank_count; b++)
        classes = fewcast_max(classes, pool_of(plan, b)->classes);
    return classes;
}

static void define_coordinate(fewcast_result_file *file, const char *name, size_t length,
                              nc_type type, const char *long_name) {
    fewcast_result_add_dimension(file, name, length);
    fewcast_result_add_variable(file, name, type, name, long_name, NULL);
}

static void define_variables(fewcast_result_file *file, const fewcast_plan *plan) {
    const fewcast_job *job = plan->job;
    define_coordinate(file, "bank", job->bank_count, NC_STRING, "feature bank");
    define_coordinate(file, "ways", plan->ways.count, NC_INT, "classes; 0 where episodes differ");
    define_coordinate(file, "shots", plan->shots.count, NC_INT,
                      "support rows a class; 0 where episodes differ");
    if (job->estimators.count)
        define_coordinate(file, "estimator", job->estimators.count, NC_STRING, "estimator");
    define_coordinate(file, "episode", plan->episodes, NC_INT64, "episode number");
    fewcast_result_add_dimension(file, "class_slot", fewcast_class_slots(plan));
    fewcast_result_add_dimension(file, "bank_class", most_classes(plan));

    for (size_t f = 0; f < fewcast_field_count(plan); f++) {
        fewcast_field field = fewcast_field_at(plan, f);
        const char *dimensions =
            field.by_estimator ? "bank ways shots estimator episode" : "bank ways shots episode";
        if (field.column != SIZE_MAX)
            fewcast_result_add_variable(file, field.name, field.type, dimensions, field.long_name,
                                        field.units);
    }
    fewcast_result_add_variable(file, "episode_ways", NC_INT, "bank ways episode",
                                "classes in the episode", NULL);
    fewcast_result_add_variable(file, "episode_queries", NC_INT, "bank ways episode",
                                "queries of all classes", NULL);
    fewcast_result_add_variable(file, "episode_classes", NC_INT, "bank ways episode class_slot",
                                "positions in class_name, then -1", NULL);
    fewcast_result_add_variable(file, "class_name", NC_STRING, "bank bank_class", "class label",
                                NULL);
}

static void describe_job(fewcast_result_file *file, const fewcast_plan *plan,
                         const fewcast_provenance *provenance) {
    const fewcast_job *job = plan->job;
    fewcast_result_set_text(file, "Conventions", "CF-1.8");
    fewcast_result_set_text(file, "title", "fewcast result");
    fewcast_result_set_count(file, "format_version", NC_INT, FORMAT_VERSION);
    fewcast_result_set_text(file, "fewcast_version", FEWCAST_VERSION);
    fewcast_result_set_text(file, "job", provenance->job);
    fewcast_result_set_text(file, "fingerprint", provenance->fingerprint);
    fewcast_result_set_text(file, "sampler",
                            fewcast_sampler_name(plan->banks[0].sampler.sampling.kind));
    fewcast_result_set_text(file, "mds", fewcast_mds_name(job->mds));
    fewcast_result_set_count(file, "seed", NC_UINT64, job->seed);
    fewcast_result_set_count(file, "draws", NC_UINT64, job->draws);
    fewcast_result_set_count(file, "queries", NC_INT64, plan->queries);
    fewcast_result_set_count(file, "reserve", NC_INT64, plan->reserve);
    fewcast_result_set_count(file, "total_episodes", NC_INT64, plan->total_episodes);
    fewcast_result_set_count(file, "shard", NC_INT, job->shard);
    fewcast_result_set_count(file, "shard_count", NC_INT, job->shard_count);
    fewcast_result_set_text(file, "kernels", fewcast_kernels_name());
    fewcast_result_set_text(file, "blas", fewcast_blas_description());
    fewcast_result_set_count(file, "gathered_blocks", NC_INT64, provenance->gathered_blocks);
    fewcast_result_set_seconds(file, "gather_seconds", provenance->gather_seconds);
}

static bool describe_study(fewcast_result_file *file, const fewcast_study *study) {
    if (!study) return true;
    fewcast_text names = {0};
    fewcast_text_append(&names, "", 0);
    for (size_t m = 0; m < study->measure_count; m++)
        fewcast_text_printf(&names, "%s%s", m ? " " : "", study->measures[m].name);
    fewcast_result_set_text(file, "study", study->name);
    fewcast_result_set_text(file, "measures", names.data);
    bool whole = !names.failed;
    fewcast_text_free(&names);
    return whole;
}

static void set_strings(fewcast_result_file *file, const char *name, const char **strings,
                        size_t count) {
    if (file->code == NC_NOERR)
        fewcast_result_check(file, nc_put_att_string(file->id, NC_GLOBAL, name, count, strings));
}

static void set_sizes(fewcast_result_file *file, const char *name, const long long *sizes,
                      size_t count) {
    if (file->code == NC_NOERR)
        fewcast_result_check(
            file, nc_put_att_longlong(file->id, NC_GLOBAL, name, NC_INT64, count, sizes));
}

static bool describe_banks(fewcast_result_file *file, const fewcast_plan *plan,
                           const fewcast_provenance *provenance, fewcast_arena *arena) {
    size_t n = plan->job->bank_count;
    const char **strings = fewcast_arena_take(arena, 4 * n, sizeof *strings);
    char *hashes = fewcast_arena_take(arena, 2 * n, HASH_TEXT);
    long long *sizes = fewcast_arena_take(arena, 3 * n, sizeof *sizes);
    if (!strings || !hashes || !sizes) return false;
    for (size_t b = 0; b < n; b++) {
        const fewcast_pool *pool = pool_of(plan, b);
        char *hash = hashes + 2 * b * HASH_TEXT;
        (void)snprintf(hash, HASH_TEXT, "%016" PRIx64, pool->hash);
        (void)snprintf(hash + HASH_TEXT, HASH_TEXT, "%016" PRIx64, pool->labels_hash);
        strings[b] = plan->job->banks[b].path;
        strings[n + b] = provenance->preprocess[b];
        strings[2 * n + b] = hash;
        strings[3 * n + b] = hash + HASH_TEXT;
        sizes[b] = (long long)pool->rows;
        sizes[n + b] = (long long)pool->dimensions;
        sizes[2 * n + b] = (long long)pool->classes;
    }
    set_strings(file, "bank_path", strings, n);
    set_strings(file, "bank_preprocess", strings + n, n);
    set_strings(file, "bank_hash", strings + 2 * n, n);
    set_strings(file, "bank_labels_hash", strings + 3 * n, n);
    set_sizes(file, "bank_rows", sizes, n);
    set_sizes(file, "bank_dimensions", sizes + n, n);
    set_sizes(file, "bank_classes", sizes + 2 * n, n);
    return true;
}

static void put_strings(fewcast_result_file *file, const char *name, const char **strings) {
    int variable = fewcast_result_variable(file, name);
    if (variable >= 0) fewcast_result_check(file, nc_put_var_string(file->id, variable, strings));
}

static bool write_names(fewcast_result_file *file, const fewcast_plan *plan, fewcast_arena *arena) {
    const fewcast_job *job = plan->job;
    size_t classes = most_classes(plan);
    const char **names =
        fewcast_arena_take(arena, job->bank_count * classes + job->estimators.count, sizeof *names);
    if (!names) return false;
    for (size_t b = 0; b < job->bank_count; b++)
        names[b] = job->banks[b].name;
    put_strings(file, "bank", names);
    for (size_t e = 0; e < job->estimators.count; e++)
        names[e] = job->estimators.items[e].name;
    if (job->estimators.count) put_strings(file, "estimator", names);
    for (size_t b = 0; b < job->bank_count; b++) {
        const fewcast_pool *pool = pool_of(plan, b);
        for (size_t c = 0; c < classes; c++)
            names[b * classes + c] = c < pool->classes ? pool->class_names[c] : "";
    }
    put_strings(file, "class_name", names);
    return true;
}

static void put_list(fewcast_result_file *file, const char *name, const fewcast_list *list) {
    int variable = fewcast_result_variable(file, name);
    if (variable >= 0)
        fewcast_result_check(file, nc_put_var_uint(file->id, variable, list->values));
}

static void write_numbers(fewcast_result_file *file, const fewcast_plan *plan) {
    put_list(file, "ways", &plan->ways);
    put_list(file, "shots", &plan->shots);
    int variable = fewcast_result_variable(file, "episode");
    unsigned long long numbers[EPISODES_A_WRITE];
    for (size_t first = 0; first < plan->episodes && file->code == NC_NOERR;
         first += EPISODES_A_WRITE) {
        size_t count = fewcast_min(EPISODES_A_WRITE, plan->episodes - first);
        for (size_t i = 0; i < count; i++)
            numbers[i] = plan->first_episode + first + i;
        fewcast_result_check(file,
                             nc_put_vara_ulonglong(file->id, variable, &first, &count, numbers));
    }
}

static fewcast_status write_header(fewcast_result_file *file, const fewcast_checkpoint *checkpoint,
                                   const fewcast_provenance *provenance, fewcast_error *err) {
    const fewcast_plan *plan = checkpoint->plan;
    fewcast_usage usage = fewcast_checkpoint_usage(checkpoint);
    fewcast_arena arena = {0};
    define_variables(file, plan);
    describe_job(file, plan, provenance);
    fewcast_result_set_usage(file, &usage);
    bool allocated = describe_study(file, plan->job->study) &&
                     describe_banks(file, plan, provenance, &arena) &&
                     write_names(file, plan, &arena);
    fewcast_arena_free(&arena);
    if (!allocated) return fewcast_out_of_memory(err);
    write_numbers(file, plan);
    return fewcast_result_status(file, err);
}

static fewcast_status write_slab(fewcast_result_file *file, const fewcast_checkpoint *checkpoint,
                                 fewcast_slab *slab, fewcast_error *err) {
    for (uint64_t b = slab->first_block; b < slab->end_block; b++) {
        fewcast_status status = fewcast_checkpoint_load(checkpoint, b, slab->record, err);
        if (status != FEWCAST_OK) return status;
        fewcast_block block = fewcast_plan_block(checkpoint->plan, b);
        fewcast_slab_take_record(slab, &block);
    }
    fewcast_result_check(file, fewcast_slab_write(slab, file->id));
    return fewcast_result_status(file, err);
}

fewcast_status fewcast_result_write(const fewcast_checkpoint *checkpoint,
                                    const fewcast_provenance *provenance, fewcast_error *err) {
    const fewcast_plan *plan = checkpoint->plan;
    fewcast_result_file file;
    fewcast_slab slab = {0};
    fewcast_status status = fewcast_result_create(checkpoint->output, true, &file, err);
    if (status == FEWCAST_OK) status = write_header(&file, checkpoint, provenance, err);
    if (status == FEWCAST_OK) status = fewcast_slab_init(&slab, plan, err);
    while (status == FEWCAST_OK && fewcast_slab_next(&slab, UINT64_MAX))
        status = write_slab(&file, checkpoint, &slab, err);
    fewcast_slab_clear(&slab);
    bool disjoint = plan->banks[0].sampler.sampling.kind == FEWCAST_SAMPLER_DISJOINT;
    if (status == FEWCAST_OK) status = fewcast_result_finish(&file, disjoint, err);
    fewcast_result_file_clear(&file);
    return status;
}

double fewcast_result_bytes(const fewcast_plan *plan) {
    const double metadata = 40e3;
    size_t groups = fewcast_plan_group_count(plan);
    size_t numbers = plan->shots.count * plan->columns.count + fewcast_class_slots(plan) + 2;
    size_t scores = 6 * groups * plan->shots.count * plan->job->estimators.count;
    size_t episode = groups * numbers * sizeof(float) + sizeof(int64_t);
    return metadata + (double)(scores * sizeof(double)) + (double)plan->episodes * (double)episode;
}

double fewcast_journal_bytes(const fewcast_plan *plan) {
    const double entry_head = 96;
    double bytes = entry_head * (double)plan->block_count;
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++) {
        if (plan->groups[g].block_count == 0) continue;
        fewcast_block first = fewcast_plan_block(plan, plan->groups[g].first_block);
        bytes += (double)fewcast_block_bytes(plan, &first) / (double)fewcast_block_tasks(&first) *
                 (double)plan->episodes * (double)plan->shots.count;
    }
    return bytes;
}
