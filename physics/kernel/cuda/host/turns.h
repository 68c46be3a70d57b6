// The Team of step.h on a CPU: between two barriers its threads run one after another.
//
// With a seed they take their turns in a new random order in every phase, and the memory starts as
// noise. A result that changes then lacks a barrier, or reads what was never written.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <vector>

#include "cuda/step.h"

namespace evogym::team {

inline std::atomic<uint32_t> shuffling_seed{0};  // 0 for threads in order

// With the standard library's generators, shuffling took as long as the physics.
class Noise {
 public:
  explicit Noise(uint32_t seed) : state_(seed) {}

  int below(int count) {
    state_ = state_ * 6364136223846793005u + 1;  // Knuth's multiplier
    return (state_ >> 32) * count >> 32;
  }

 private:
  uint64_t state_;
};

class Turns {
 public:
  Turns(int threads, uint32_t seed) : threads_(threads), is_shuffled_(seed != 0), noise_(seed) {}

  template <typename Work>
  void each(int count, Work work) {
    take_turns(0, count, threads_, work);
  }

  template <typename Test>
  bool any(int count, Test test) {
    bool holds = false;
    each(count, [&](int i) { holds |= test(i); });
    return holds;
  }

  template <typename Work>
  void in_levels(const int32_t* ends, int levels, Work work) {
    for (int level = 0; level < levels; ++level) {
      take_turns(level == 0 ? 0 : ends[level - 1], ends[level], kWarp, work);
    }
  }

  int32_t read(const int32_t& value) const { return value; }

 private:
  template <typename Work>
  void take_turns(int begin, int end, int threads, Work work) {
    const int busy = std::min(threads, end - begin);
    if (is_shuffled_) shuffle(busy);
    for (int turn = 0; turn < busy; ++turn) {
      for (int i = begin + (is_shuffled_ ? order_[turn] : turn); i < end; i += threads) work(i);
    }
  }

  __attribute__((noinline)) void shuffle(int busy) {
    for (int turn = 0; turn < busy; ++turn) {
      const int other = noise_.below(turn + 1);
      order_[turn] = order_[other];
      order_[other] = turn;
    }
  }

  const int threads_;
  const bool is_shuffled_;
  Noise noise_;
  int order_[kMostThreads] = {};
};

// Of just the size that a GPU would give it, so that the sanitizers see any overrun.
class Memory {
 public:
  Memory(int64_t bytes, uint32_t seed) : chunks_(bytes / sizeof(Chunk)) {
    if (seed == 0) return;
    Noise noise(seed);
    for (Chunk& chunk : chunks_)
      std::memset(&chunk, noise.below(2) ? 0xff : noise.below(256), sizeof(Chunk));
  }
  uint8_t* data() { return reinterpret_cast<uint8_t*>(chunks_.data()); }

 private:
  struct alignas(16) Chunk {
    uint8_t bytes[16];
  };
  std::vector<Chunk> chunks_;
};

// Throws BadInput for tables that do not describe a world.
template <typename Launch>
void step_in_turns(Launch launch, uint32_t world) {
  const uint32_t seed = shuffling_seed == 0 ? 0 : (shuffling_seed + 2 * world) | 1;
  Memory memory(launch.layout.end, seed), first_step(launch.first_step_layout.end, seed);
  launch.first_step_scratch = {first_step.data(), 0, {}};
  Turns team(threads_for(launch.slots), seed);
  if (step_world(team, launch, launch.place_of(world), memory.data()) == Outcome::kBadTables) {
    throw BadInput{"bad index in a table of the plan"};
  }
}

}  // namespace evogym::team
