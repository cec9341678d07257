#include "support.h"

int main(void)
{
    /* Simulated devices that are quick to fill. */
    setenv("LAPILLI_SIM_MEMORY", "16777216", 1);
    setenv("LAPILLI_SIM_DEVICES", "5", 1);
    const int failures = run_auxiliary_tests();
    return failures + run_programs() > 0;
}
