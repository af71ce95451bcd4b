/* A sweep's episodes as a catalogue: CSV of episode, row and role. */
#ifndef FEWCAST_SWEEP_LIST_EPISODES_H
#define FEWCAST_SWEEP_LIST_EPISODES_H

#include <stdio.h>

#include "sweep/run.h"

/* Prepares `run`, which the caller clears, and writes to its output. Without one, or for "-", it
 * writes to `stream`, whose errors the caller checks. */
fewcast_status fewcast_list_episodes(fewcast_run *run, FILE *stream, fewcast_error *err);

#endif
