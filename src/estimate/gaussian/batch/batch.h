/* The earlier names of estimate/gaussian/lanes.h, for sweep/worker.c. */
#include "estimate/gaussian/lanes.h"
#define fewcast_batch fewcast_lane_steps
#define fewcast_batch_serve fewcast_lanes_serve
