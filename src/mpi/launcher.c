#include "mpi/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *rank_variable(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (getenv(names[i])) return getenv(names[i]);
    return NULL;
}

bool fewcast_under_launcher(void) {
    return rank_variable() != NULL;
}

static bool parent_is_launcher(void) {
    static const char *const launchers[] = {"mpirun", "mpiexec", "orte",
                                            "prte",   "hydra",   "slurmstepd"};
    char name[64];
    (void)snprintf(name, sizeof name, "/proc/%ld/comm", (long)getppid());
    FILE *file = fopen(name, "r");
    if (!file) return true; /* hidden, so another user's: a daemon, not the user's script */
    if (!fgets(name, sizeof name, file)) name[0] = '\0';
    (void)fclose(file);
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (strncmp(name, launchers[i], strlen(launchers[i])) == 0) return true;
    return false;
}

bool fewcast_is_spare_rank(void) {
    const char *rank = rank_variable();
    return rank && strcmp(rank, "0") != 0 && parent_is_launcher();
}
