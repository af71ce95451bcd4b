#include "cluster/launcher.h"

#include <stdlib.h>

bool fewcast_under_launcher(void) {
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}
