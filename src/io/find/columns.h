/* What the columns of a table of features mean, inferred from its sample. */
#ifndef FEWCAST_IO_FIND_COLUMNS_H
#define FEWCAST_IO_FIND_COLUMNS_H

#include "io/content/reader.h"
#include "io/find/choice.h"

typedef enum { FEWCAST_EMPTY, FEWCAST_WORDS, FEWCAST_NUMBERS, FEWCAST_VECTORS } fewcast_content;

typedef struct fewcast_column {
    const char *name; /* "" without one */
    fewcast_content content;
    bool is_feature;
} fewcast_column;

/* Its memory is the table's. */
typedef struct fewcast_columns {
    fewcast_reader *reader;
    fewcast_delimited *table;
    fewcast_column *at;        /* table->width */
    const fewcast_row *header; /* NULL without one */
    size_t first;              /* the sample's first row of data */
    size_t label, id;          /* SIZE_MAX without one */
    char point;                /* the decimal mark */
} fewcast_columns;

/* Finds the header and the first row of data, and sets the names and contents. */
fewcast_status fewcast_columns_describe(fewcast_columns *columns);
/* Then decides the label, the features and the decimal mark. */
fewcast_status fewcast_columns_assign(fewcast_columns *columns);

/* Takes the header's names. R leaves out that of a first column of row names. */
fewcast_status fewcast_columns_name(fewcast_columns *columns);
/* The column that the user or its own name says holds the labels; `label` stays unset if none. */
fewcast_status fewcast_columns_find_named_label(fewcast_columns *columns);
/* Offers a column by its name, or else by its position and first value. */
void fewcast_columns_offer(const fewcast_columns *columns, fewcast_choice *choice, int rank,
                           size_t column);
/* Whether the column counts up by one through the sample. */
bool fewcast_columns_counts(const fewcast_columns *columns, size_t column);
/* Whether a value of the column comes twice in the sample. */
bool fewcast_columns_repeats(const fewcast_columns *columns, size_t column);
/* Refuses a row with text past the last column. */
fewcast_status fewcast_columns_check_width(const fewcast_columns *columns, const fewcast_row *row);

static inline fewcast_cell fewcast_columns_cell(const fewcast_columns *columns, size_t row,
                                                size_t column) {
    return fewcast_row_cell(&columns->table->sample[row], column);
}

#endif
