/* What a dry run prints. */
#include <math.h>
#include <stdio.h>

#include "cli/progress.h"
#include "job/amounts.h"
#include "sweep/blocks.h"
#include "sweep/output.h"

/* The program, its libraries and their buffers, before any work. */
static const double PROCESS_BYTES = 50e6;

/* An episode's support, in the features and against its class means, and some matrices over its
 * classes, which the ranks divide when they solve it jointly. */
static double episode_bytes(const fewcast_plan *plan, size_t g, bool joint) {
    const fewcast_plan_bank *bank = &plan->banks[g / plan->ways.count];
    double ways = plan->groups[g].most_ways;
    double support =
        fmax(bank->sampler.most_support, ways * plan->shots.values[plan->shots.count - 1]);
    double matrices = 6 * sizeof(double) * ways * ways;
    if (joint) return plan->groups[g].joint ? matrices : 0;
    double unlabelled = (double)fewcast_plan_unlabelled(plan, bank);
    double rows = (2 * sizeof(double) * support + sizeof(float) * unlabelled) *
                  (double)bank->source.pool->dimensions;
    /* Classifiers other than the nearest mean factor a Gram matrix, or a covariance if smaller. */
    double rank = fmin(support, (double)bank->source.pool->dimensions);
    if (plan->job->classifiers.count > 0) rows += 4 * sizeof(double) * support * rank;
    return plan->groups[g].joint ? rows : rows + sizeof(double) * support * ways + matrices;
}

static void print_memory(const fewcast_plan *plan) {
    const fewcast_catalogue *listed = plan->banks[0].sampler.sampling.catalogue;
    double banks =
        listed ? (double)(8 * listed->episodes + 4 * listed->start[listed->episodes]) : 0;
    double gram = 0;
    for (size_t b = 0; b < plan->job->bank_count; b++) {
        const fewcast_pool *pool = plan->banks[b].source.pool;
        banks += (double)(pool->rows * pool->dimensions * sizeof(float));
        gram += (double)plan->banks[b].gram_bytes;
    }
    double scratch = 0;
    double divided = 0;
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++) {
        scratch = fmax(scratch, episode_bytes(plan, g, false));
        divided = fmax(divided, episode_bytes(plan, g, true));
    }
    printf("memory a node  %s shared (banks %s, Gram matrices %s), and about %s a rank\n",
           fewcast_amount_bytes(banks + gram).text, fewcast_amount_bytes(banks).text,
           fewcast_amount_bytes(gram).text, fewcast_amount_bytes(PROCESS_BYTES + scratch).text);
    if (divided > 0)
        printf("               and about %s for ScaLAPACK, divided among all ranks\n",
               fewcast_amount_bytes(divided).text);
}

void fewcast_print_sizing(const fewcast_plan *plan) {
    const fewcast_job *job = plan->job;
    printf("tasks          %s (banks %zu x ways %zu x shots %zu x episodes %s)\n",
           fewcast_amount_count(plan->task_count).text, job->bank_count, plan->ways.count,
           plan->shots.count, fewcast_amount_count(plan->episodes).text);
    if (job->classifiers.count > 0)
        printf("classifiers    %zu on each task\n", job->classifiers.count);
    if (job->shard_count > 1)
        printf("shard          %u/%u of %s episodes; every figure is this shard's\n", job->shard,
               job->shard_count, fewcast_amount_count(plan->total_episodes).text);
    printf("blocks         %s\n", fewcast_amount_count(plan->block_count).text);
    printf("solver         %s\n",
           fewcast_plan_has_joint(plan) ? "ScaLAPACK for the widest episodes" : "local");
    print_memory(plan);
    printf("output size    %s, and a journal of %s until it is written\n",
           fewcast_amount_bytes(fewcast_result_bytes(plan)).text,
           fewcast_amount_bytes(fewcast_journal_bytes(plan)).text);
    double seconds = fewcast_plan_seconds(plan);
    printf("core-hours     about %.*g (%s on one core), by a rough model\n",
           seconds < 99.5 * 3600 ? 2 : 12,
           seconds < 99.5 * 3600 ? seconds / 3600 : round(seconds / 3600),
           fewcast_amount_time(seconds).text);
}
