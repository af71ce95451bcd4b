/* A job: what the user asked for, before any file is opened. */
#ifndef FEWCAST_JOB_JOB_H
#define FEWCAST_JOB_JOB_H

#include "estimate/estimator.h"
#include "study/study.h"

#define FEWCAST_DEFAULT_GRAM_MEMORY (UINT64_C(2) << 30U)

/* Strings are owned, and NULL when not given. */
typedef struct fewcast_bank_spec {
    char *name; /* its coordinate in the result */
    char *path, *labels;
    char *features_key, *labels_key, *label_column;
    char **joins;
    size_t join_count;
    char *classes;
    char *preprocess;
    char *base, *base_classes; /* the bank whose mean "center" takes off, when not this one */
    char *calibration;
    bool drop_duplicates;
} fewcast_bank_spec;

typedef enum { FEWCAST_SOLVER_AUTO, FEWCAST_SOLVER_LOCAL, FEWCAST_SOLVER_SCALAPACK } fewcast_solver;

typedef struct fewcast_job {
    fewcast_bank_spec *banks;
    size_t bank_count;
    fewcast_list ways, shots; /* empty: 5 ways; 2, 3, 5, 10 and 20 shots */
    uint64_t episodes;        /* 0: 1,000, or all that a catalogue or disjoint sampling has */
    uint64_t seed, draws;
    fewcast_estimators estimators; /* may be empty in a study */
    fewcast_mds mds;
    fewcast_sampler_kind sampler;
    char *catalogue;
    uint32_t queries; /* 0: all */
    uint32_t reserve; /* 0: the most shots that a class gets */
    uint32_t min_queries;
    uint32_t shard, shard_count;
    fewcast_solver solver;
    uint64_t gram_memory;       /* bytes a node for the Gram matrices of all banks */
    const fewcast_study *study; /* borrowed; NULL in a plain sweep */
} fewcast_job;

/* The defaults, with no banks and no estimators. */
fewcast_job fewcast_job_defaults(void);
void fewcast_bank_spec_clear(fewcast_bank_spec *spec);
void fewcast_job_clear(fewcast_job *job);

#endif
