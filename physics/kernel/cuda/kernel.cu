// What NVRTC compiles: one kernel, as gpu/nvrtc.py chooses with three macros.

#include "block.h"

using namespace evogym::team;

extern __shared__ __align__(16) unsigned char shared_memory[];

extern "C" __global__ void EVOGYM_NAME(const __grid_constant__ EVOGYM_LAUNCH launch) {
  run_block<EVOGYM_IN_SCRATCH>(launch, shared_memory);
}
