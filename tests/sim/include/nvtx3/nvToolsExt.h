/* No profiler watches the simulated device. */
#pragma once

inline int nvtxRangePushA(const char *)
{
    return 0;
}

inline int nvtxRangePop()
{
    return 0;
}
