/* gpu.cu, compiled as C++ against the simulator's stand-in for CUDA. */
#include "gpu.cu"
