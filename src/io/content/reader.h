/* The state of reading one file, shared by its format and by the search for features and labels. */
#ifndef FEWCAST_IO_CONTENT_READER_H
#define FEWCAST_IO_CONTENT_READER_H

#include "io/container/input.h"
#include "io/content/labels.h"
#include "io/content/matrix.h"
#include "io/content/node.h"
#include "io/content/options.h"
#include "io/text/delimited.h"

typedef struct fewcast_reader {
    /* What is asked. */
    fewcast_read_options options;
    bool wants_labels_only;
    bool ignores_missing_keys; /* a key that the file lacks counts as not given */
    uint64_t expected_rows;    /* 0, or what another file says; it tells rows from columns */
    fewcast_warnings *warnings;
    fewcast_error *err;

    /* What is held meanwhile. */
    fewcast_input input;
    fewcast_arena arena;
    double budget; /* values and node visits left; shared nodes could make either endless */
    void *format_state;
    void (*close_format)(void *state);
    /* A format that is read piece by piece sets one of these, and builds no tree. */
    fewcast_delimited *table;
    /* Sets `*record` to a node in the arena, or to NULL at the end. */
    fewcast_status (*next_record)(struct fewcast_reader *reader, fewcast_node **record,
                                  uint64_t *line);

    /* What is found. With `options.labels`, `labels` comes filled. */
    fewcast_matrix matrix;
    fewcast_labels labels, class_names, ids;
    bool one_hot;          /* the labels were rows of zeros with a single one */
    bool may_have_heading; /* the first label may be the heading of a text file */
} fewcast_reader;

/* Close the reader after a failure too. That keeps what was found, so another file can follow. */
fewcast_status fewcast_reader_open(fewcast_reader *reader, const char *path);
void fewcast_reader_close(fewcast_reader *reader);
/* Zeroed memory for a format's state, which `close` gets when the reader closes; NULL if none. */
void *fewcast_reader_hold(fewcast_reader *reader, size_t size, void (*close)(void *state));

/* Adds a line to `options.notes`. */
void fewcast_reader_note(const fewcast_reader *reader, const char *format, ...) FEWCAST_PRINTF(2);
/* Takes from the budget, and refuses the file once that is spent. */
fewcast_status fewcast_reader_spend(fewcast_reader *reader, double amount);

/* Starts the matrix, unless it would take more than the budget. */
fewcast_status fewcast_reader_start(fewcast_reader *reader, uint64_t rows, uint64_t dimensions);

/* Refuses labels that are not as many as the rows; leaves none, if that is allowed, as none. */
fewcast_status fewcast_reader_check_labels(fewcast_reader *reader, uint64_t rows);

#endif
