#include "settings.h"

#include "log.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

static settings current;

static double number_in(const char *variable, double most, double otherwise, const char *advice)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return otherwise;
    char *end;
    const double number = strtod(text, &end);
    if (!*end && number >= 0 && number <= most && number == floor(number))
        return number;
    warn("$%s is \"%.64s\", and is ignored; use %s", variable, text, advice);
    return otherwise;
}

static void read_environment(void)
{
    current.crossover =
        number_in("LAPILLI_LAPACK_CROSSOVER", INFINITY, -1, "an order such as 1024, 0 or inf");
    current.log = (int)number_in("LAPILLI_LAPACK_LOG", LOG_CALLS, LOG_NOTHING,
                                 "1 for totals, or 2 for each call too");
}

const settings *get_settings(void)
{
    static pthread_once_t reading = PTHREAD_ONCE_INIT;
    pthread_once(&reading, read_environment);
    return &current;
}
