/* The state of reading one file, and the steps that the formats share. */
#ifndef FEWCAST_IO_READER_H
#define FEWCAST_IO_READER_H

#include "io/container/input.h"
#include "io/labels.h"
#include "io/matrix.h"
#include "io/node.h"
#include "io/read.h"

typedef struct fewcast_reader {
    /* What is asked. */
    fewcast_read_options options;
    bool wants_labels_only;
    bool forgives_keys;     /* a key that the file lacks counts as not given */
    uint64_t expected_rows; /* 0, or what another file says; it tells rows from columns */
    fewcast_warnings *warnings;
    fewcast_error *err;

    /* What is held meanwhile. */
    fewcast_input input;
    fewcast_arena arena;
    double allowance; /* of values and visits; shared nodes could make either endless */
    void (*close_library)(void *handle);
    void *library;

    /* What is found. With `options.labels`, `labels` comes filled. */
    fewcast_matrix matrix;
    fewcast_labels labels, titles;
    bool one_hot;          /* the labels were rows of zeros with a single one */
    bool may_have_heading; /* the first label may be the heading of a text file */
} fewcast_reader;

/* Opens `path` and reads it as whatever format it has. The results stay in the reader. */
fewcast_status fewcast_reader_run(fewcast_reader *reader, const char *path);

void fewcast_reader_note(const fewcast_reader *reader, const char *format, ...) FEWCAST_PRINTF(2);
/* Takes from the allowance, and refuses the file once that is spent. */
fewcast_status fewcast_reader_spend(fewcast_reader *reader, double amount);

/* Starts the matrix, if the file can honestly hold that much. */
fewcast_status fewcast_reader_start(fewcast_reader *reader, uint64_t rows, uint64_t dimensions);

/* Refuses labels that are not as many as the rows; leaves none, if that is allowed, as none. */
fewcast_status fewcast_reader_check_labels(fewcast_reader *reader, uint64_t rows);

/* Finds the features and labels in a container's tree, and gathers them. */
fewcast_status fewcast_read_tree(fewcast_reader *reader, const fewcast_node *root);

/* Appends every vector of a numeric node to the matrix, which it starts if need be. */
fewcast_status fewcast_gather_rows(fewcast_reader *reader, const fewcast_node *node);
/* How many vectors that is. */
fewcast_status fewcast_count_rows(fewcast_reader *reader, const fewcast_node *node, uint64_t *rows);
/* Appends a label, or those of a list, a vector or a one-hot matrix. */
fewcast_status fewcast_gather_labels(fewcast_reader *reader, const fewcast_node *node,
                                     fewcast_labels *labels);
/* The same for exactly one label, which then serves `rows` rows. */
fewcast_status fewcast_gather_label(fewcast_reader *reader, const fewcast_node *node, size_t rows);

/* The fields of a run of records, which the first one decides. Starts as {0}. */
typedef struct fewcast_fields {
    bool chosen, has_label;
    fewcast_key features, label;
} fewcast_fields;

/* A record is a dict, or a pair, with a vector or a class's rows, and a label. */
bool fewcast_is_record(const fewcast_node *node);
fewcast_status fewcast_gather_record(fewcast_reader *reader, const fewcast_node *record,
                                     fewcast_fields *fields);
fewcast_status fewcast_gather_records(fewcast_reader *reader, const fewcast_node *list);

#endif
