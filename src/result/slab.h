/* A slab: some whole blocks of one (bank, ways), laid out as a result's variables are. Records hold
 * an episode's values together and variables hold a value's episodes together, so results are
 * written and read a slab at a time, in a few megabytes whatever their size. */
#ifndef FEWCAST_RESULT_SLAB_H
#define FEWCAST_RESULT_SLAB_H

#include <netcdf.h>

#include "sweep/plan.h"

/* A variable with a value a task, and the columns of a record that it holds. */
typedef struct fewcast_field {
    const char *name, *long_name, *units;
    nc_type type;
    size_t column;
    bool by_estimator;
} fewcast_field;

size_t fewcast_field_count(const fewcast_plan *plan);
/* Its column is SIZE_MAX when the plan does not record it. */
fewcast_field fewcast_field_at(const fewcast_plan *plan, size_t index);
/* The length of the class_slot dimension. */
size_t fewcast_class_slots(const fewcast_plan *plan);

typedef struct fewcast_slab {
    const fewcast_plan *plan;
    uint64_t first_block, end_block;
    size_t group;
    uint64_t first_episode;
    size_t episodes, capacity, slots;
    size_t *rows;  /* shots x columns: each value's row of `values` */
    float *values; /* rows of `episodes` */
    int *ways, *queries, *classes;
    void *record; /* room for any block's */
} fewcast_slab;

/* The caller clears the slab, on failure too. */
fewcast_status fewcast_slab_init(fewcast_slab *slab, const fewcast_plan *plan, fewcast_error *err);
void fewcast_slab_clear(fewcast_slab *slab);

/* Moves to the next blocks that end at or before episode `end`. False after the last. */
bool fewcast_slab_next(fewcast_slab *slab, uint64_t end);

/* Copy one of the slab's blocks from and to slab->record. */
void fewcast_slab_take_record(fewcast_slab *slab, const fewcast_block *block);
void fewcast_slab_give_record(fewcast_slab *slab, const fewcast_block *block);

/* Both return a NetCDF code. */
int fewcast_slab_write(fewcast_slab *slab, int file);
int fewcast_slab_read(fewcast_slab *slab, int file);

#endif
