/* The block sizes and crossovers of LU. */
#ifndef LAPILLI_LU_TUNING_H
#define LAPILLI_LU_TUNING_H

#include "linalg/panel/tuning.h"

typedef struct lu_tuning {
    panel_rule panels;
    int64_t first_panel; /* at most, and each later one is at most twice as wide as the last */
    int64_t section;     /* the least columns, in all members, whose later swaps wait for the end */
} lu_tuning;

static inline lu_tuning lu_tuning_for(stream_context q)
{
    const lu_tuning table[] = {
        [CPU] = {.panels = {UNLIMITED, 1, UNLIMITED, UNLIMITED, 0, 1}, .first_panel = UNLIMITED},
        [HOPPER] = {.panels = {2048, 8, 8192, 16384, 1024, 1}, .first_panel = 512, .section = 2048},
        [PORTABLE] = {.panels = {512, 8, 2048, 4096, 2048, 1}, .first_panel = 256, .section = 2048},
        [SIMULATED_HOPPER] = {.panels = {256, 2, 200, 300, 140, 1},
                              .first_panel = 128,
                              .section = 100},
        [SIMULATED_PORTABLE] = {.panels = {256, 2, 200, 300, 290, 1},
                                .first_panel = 128,
                                .section = 100},
    };
    return table[q.call->tuned_for];
}

#endif
