/* A plan: a job checked against its banks and cut into blocks. It depends on the job and the data
 * alone, so every rank makes the same one. An episode's results never depend on its block, on the
 * shard or on the number of episodes. */
#ifndef FEWCAST_SWEEP_PLAN_H
#define FEWCAST_SWEEP_PLAN_H

#include "job/job.h"

/* What was loaded for one of the job's banks. Borrowed for the life of the plan. */
typedef struct fewcast_source {
    const fewcast_pool *pool;
    const struct fewcast_calibration *calibration; /* may be NULL */
} fewcast_source;

typedef struct fewcast_plan_bank {
    fewcast_source source;
    fewcast_sampler sampler;
    size_t gram_bytes; /* 0 when its Gram matrix is not kept, which changes no result */
} fewcast_plan_bank;

/* The blocks of one (bank, ways). */
typedef struct fewcast_plan_group {
    uint64_t first_block, block_count;
    uint32_t episodes_per_block;
    uint32_t steps_per_block; /* all of them, or 1 when an episode is long */
    uint32_t most_ways;       /* classes in each episode's record */
    bool joint;               /* all ranks solve each task together, with ScaLAPACK */
    bool always_joint;        /* even with more episodes */
    double episode_seconds;   /* a rough model of one core, for sizing only */
} fewcast_plan_group;

/* Where each of a task's floats lies. NaN is missing. */
typedef struct fewcast_record_columns {
    size_t count;
    size_t true_accuracy, support_size;
    size_t davies_bouldin;              /* SIZE_MAX when not recorded */
    size_t predicted;                   /* the first of one an estimator */
    size_t interval_low, interval_high; /* likewise; SIZE_MAX when no estimator has one */
    size_t measures;                    /* the first of the study's */
} fewcast_record_columns;

typedef struct fewcast_plan {
    const fewcast_job *job;
    fewcast_plan_bank *banks;
    fewcast_list ways, shots; /* the result's coordinates; {0} where episodes differ in shape */
    uint32_t reserve, queries;
    uint64_t total_episodes;          /* of the whole job */
    uint64_t first_episode, episodes; /* of this shard: a contiguous range, perhaps empty */
    fewcast_plan_group *groups;       /* banks x ways */
    uint64_t block_count, task_count;
    fewcast_record_columns columns;
} fewcast_plan;

typedef struct fewcast_block {
    uint32_t bank, ways_index;
    uint32_t first_step, steps; /* indices into plan->shots */
    uint64_t first_episode;
    uint32_t episodes;
} fewcast_block;

/* Refuses every job that could not finish, before any long work. Reads no feature values, and
 * borrows all its arguments. `catalogue` is NULL unless the job names one. */
fewcast_status fewcast_plan_create(const fewcast_job *job, const fewcast_source *sources,
                                   const fewcast_catalogue *catalogue, fewcast_warnings *warnings,
                                   fewcast_plan **out, fewcast_error *err);
void fewcast_plan_free(fewcast_plan *plan);

/* Blocks run through banks, then ways, then episodes, then steps. A group's blocks start at
 * first_episode + i x episodes_per_block, whatever the number of episodes. */
fewcast_block fewcast_plan_block(const fewcast_plan *plan, uint64_t index);

static inline const fewcast_plan_group *fewcast_block_group(const fewcast_plan *plan,
                                                            const fewcast_block *block) {
    return &plan->groups[block->bank * plan->ways.count + block->ways_index];
}

/* A block's record is its episodes' records, one after another. */
typedef struct fewcast_episode_record {
    uint32_t ways;
    uint32_t queries;   /* of all classes */
    uint32_t classes[]; /* most_ways, padded with UINT32_MAX; then steps x columns floats */
} fewcast_episode_record;

size_t fewcast_block_bytes(const fewcast_plan *plan, const fewcast_block *block);
/* `episode` counts from the start of the block. */
fewcast_episode_record *fewcast_block_episode(const fewcast_plan *plan, const fewcast_block *block,
                                              void *record, size_t episode);
/* The episode's block->steps x plan->columns.count floats. */
float *fewcast_episode_values(const fewcast_plan *plan, const fewcast_block *block,
                              fewcast_episode_record *episode);

#endif
