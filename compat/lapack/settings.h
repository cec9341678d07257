/* The environment's two variables, which are read at the first call. */
#ifndef LAPILLI_LAPACK_SETTINGS_H
#define LAPILLI_LAPACK_SETTINGS_H

typedef struct settings {
    double crossover; /* negative where each routine keeps its default */
    enum { LOG_NOTHING, LOG_TOTALS, LOG_CALLS } log;
} settings;

const settings *get_settings(void);

#endif
