// The Team of step.h on a GPU: the threads of a block, which steps one world.
#pragma once

#include "step.h"

namespace evogym::team {

struct Block {
  template <typename Work>
  EVOGYM_INLINE void each(int count, Work work) const {
    EVOGYM_NO_UNROLL
    for (int i = threadIdx.x; i < count; i += blockDim.x) work(i);
    __syncthreads();
  }

  template <typename Test>
  EVOGYM_INLINE bool any(int count, Test test) const {
    bool holds = false;
    EVOGYM_NO_UNROLL
    for (int i = threadIdx.x; i < count; i += blockDim.x) holds |= test(i);
    return __syncthreads_or(holds);
  }

  // Levels are many and narrow, and a warp's barrier costs next to nothing.
  template <typename Work>
  EVOGYM_INLINE void in_levels(const int32_t* ends, int levels, Work work) const {
    if (threadIdx.x < kWarp) {
      EVOGYM_NO_UNROLL
      for (int level = 0, begin = 0; level < levels; ++level) {
        const int end = ends[level];
        EVOGYM_NO_UNROLL
        for (int i = begin + threadIdx.x; i < end; i += kWarp) work(i);
        begin = end;
        __syncwarp();
      }
    }
    __syncthreads();
  }

  EVOGYM_INLINE int32_t read(const int32_t& value) const {
    const int32_t copy = value;
    __syncthreads();
    return copy;
  }
};

template <bool kInScratch, typename Launch>
EVOGYM_INLINE void run_block(const Launch& launch, uint8_t* shared_memory) {
  const Block team;
  const Place place = launch.place_of(blockIdx.x);
  step_world(team, launch, place, kInScratch ? launch.scratch[place].rows : shared_memory);
}

}  // namespace evogym::team
