/* The journal beside an output: a header that names the job, then checksummed entries that are
 * only ever appended. One process at a time holds its lock. */
#ifndef FEWCAST_RESULT_JOURNAL_H
#define FEWCAST_RESULT_JOURNAL_H

#include "sweep/plan.h"

#define FEWCAST_JOURNAL_SUFFIX ".journal"

typedef struct fewcast_journal fewcast_journal;

/* What all the runs of a job have spent. */
typedef struct fewcast_usage {
    double wall_seconds, core_seconds;
    uint32_t runs, ranks; /* the ranks are the last run's */
} fewcast_usage;

/* An entry names its block outright, so it stays valid when the job gains episodes. */
typedef struct fewcast_journal_entry {
    fewcast_block block; /* without episodes, it only marks the start of a run */
    uint64_t bytes;      /* of its packed record */
    uint64_t tasks_done, tasks;
    fewcast_usage usage;
} fewcast_journal_entry;

/* Opens or creates the journal of `output` and locks it. A second run is bad input. */
fewcast_status fewcast_journal_open(const char *output, fewcast_journal **out,
                                    fewcast_warnings *warnings, fewcast_error *err);
/* Removes the file with `discard`, or when it is empty. Accepts NULL. */
void fewcast_journal_close(fewcast_journal *journal, bool discard);
const char *fewcast_journal_path(const fewcast_journal *journal);

/* The fingerprint in the header, which the caller frees; NULL when no header was completed.
 * A file that is no journal is bad input. */
fewcast_status fewcast_journal_fingerprint(fewcast_journal *journal, char **out,
                                           fewcast_error *err);

typedef void fewcast_entry_fn(const fewcast_journal_entry *entry, uint64_t offset, void *context);

/* After fewcast_journal_fingerprint: visits the sound entries in order. Later appends follow the
 * last of them, which drops a torn tail. */
fewcast_status fewcast_journal_scan(fewcast_journal *journal, fewcast_entry_fn *visit,
                                    void *context, fewcast_warnings *warnings, fewcast_error *err);
/* Empties the journal and writes its header. */
fewcast_status fewcast_journal_restart(fewcast_journal *journal, const char *fingerprint,
                                       fewcast_error *err);

/* Survives the death of the process at once, and that of the machine after a sync. */
fewcast_status fewcast_journal_append(fewcast_journal *journal, const fewcast_journal_entry *entry,
                                      const void *record, uint64_t *offset, fewcast_error *err);
/* Without `wait` it goes on in the background, and the next call reports its failure. */
fewcast_status fewcast_journal_sync(fewcast_journal *journal, bool wait, fewcast_error *err);
/* Reads back the record of the entry at `offset`, and checks it. `*bytes` is the room for it, and
 * then its size. */
fewcast_status fewcast_journal_read(const fewcast_journal *journal, uint64_t offset, void *record,
                                    size_t *bytes, fewcast_error *err);

typedef struct fewcast_journal_state {
    bool exists, running;
    fewcast_journal_entry last; /* {0} before the first */
} fewcast_journal_state;

/* Looks at the journal of `output` without taking its lock; not for the process that holds it. */
fewcast_status fewcast_journal_peek(const char *output, fewcast_journal_state *state,
                                    fewcast_error *err);

#endif
