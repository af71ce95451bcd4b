/* The vector kernels: one table an instruction set, chosen at run time. Counts are multiples of
 * FEWCAST_LANES unless said otherwise. */
#ifndef FEWCAST_KERNELS_KERNELS_H
#define FEWCAST_KERNELS_KERNELS_H

#include <stddef.h>
#include <stdint.h>

enum {
    FEWCAST_LANES = 16,
    FEWCAST_BATCH = 128, /* points of a lattice, and draws made at a time */
    FEWCAST_FEW_BOUNDARIES = 4
};

/* Boundaries as limits on one Gaussian coordinate, which is integrated exactly. At the point z of
 * the other coordinates, boundary j lies offsets[j] - slopes[j] . z away: ahead for the first
 * `ahead` of them, behind for the rest. */
typedef struct fewcast_few_limits {
    float offsets[FEWCAST_FEW_BOUNDARIES];
    float slopes[FEWCAST_FEW_BOUNDARIES][FEWCAST_FEW_BOUNDARIES - 1];
    size_t ahead;
} fewcast_few_limits;

/* Weighted points that integrate against the standard normal in three dimensions. */
typedef struct fewcast_lattice {
    float coordinates[FEWCAST_FEW_BOUNDARIES - 1][FEWCAST_BATCH];
    float weights[FEWCAST_BATCH]; /* their sum has mean 1 */
    float total_weight;
} fewcast_lattice;

/* One step of NCM's scores for the queries of class `own`. Class c's score is
 * sums[c] x weights[c] - levels[c]. */
typedef struct fewcast_scoring {
    size_t ways, own, count;
    float *sums;                   /* ways x count */
    const float *const *additions; /* a row for each class, added to its sums first */
    const float *const *upcoming;  /* a row for each class that will be read soon */
    const float *weights, *levels;
    float tolerance;
} fewcast_scoring;

typedef struct fewcast_verdicts {
    uint32_t right;  /* margins above the tolerance */
    uint32_t unsure; /* margins within it */
} fewcast_verdicts;

typedef struct fewcast_kernels {
    const char *name;

    /* Standard normals from the Philox stream `key`, a row of FEWCAST_BATCH for each dimension. A
     * row depends on the key and its number alone. */
    void (*normals)(const uint32_t key[4], size_t dimensions, float *out);
    /* A randomly shifted lattice, given three words of random bits. */
    void (*lattice)(const uint32_t shift[3], fewcast_lattice *out);
    /* The weighted sum over the lattice of the probability of crossing a limit. */
    float (*lattice_crossings)(const fewcast_few_limits *limits, const fewcast_lattice *lattice);
    /* The same for any number of limits and plain draws. `drifts` is limits x FEWCAST_BATCH, the
     * products slopes[j] . z. Adds the probabilities to sums[0] and their squares to sums[1]. */
    void (*drawn_crossings)(const float *offsets, const float *drifts, size_t limits, size_t ahead,
                            double sums[2]);

    /* Also writes each query's margin: its own score less the best of the others. */
    fewcast_verdicts (*score)(const fewcast_scoring *scoring, float *margins);
    /* sums += row, for any count. */
    void (*add_row)(const float *row, size_t count, float *sums);
    /* Any numbers of rows and columns. */
    void (*transpose)(const float *from, size_t from_stride, size_t rows, size_t columns, float *to,
                      size_t to_stride);
} fewcast_kernels;

/* The sets that this processor can run, from the portable one (index 0) to the widest; NULL past
 * the last. */
const fewcast_kernels *fewcast_kernels_at(size_t index);
/* The widest set, or the one that the environment's FEWCAST_KERNELS names if it can run. */
const fewcast_kernels *fewcast_kernels_in_use(void);
const char *fewcast_kernels_name(void);

#endif
