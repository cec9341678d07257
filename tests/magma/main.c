#include "support.h"

int main(void)
{
    /* Simulated devices that are quick to fill. */
    setenv("LAPILLI_SIM_MEMORY", "67108864", 1);
    const int failures = run_auxiliary_tests();
    return failures + run_programs() > 0;
}
