// A parallel loop on a borrowed thread pool.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>

namespace evogym {

// Calls work(i), which must not throw, for every i below count. The calling thread takes its
// share: a busy pool then cannot stall the loop, and only waiting measured a third slower.
template <typename Pool, typename Work>
void parallel_for(Pool& pool, int64_t threads, int64_t count, const Work& work) {
  struct Progress {
    std::atomic<int64_t> claimed{0}, finished{0};
  };
  // Shared, because a helper may start after this call has returned. It then claims nothing.
  const auto progress = std::make_shared<Progress>();
  const auto drain = [progress, count, work = &work] {
    for (int64_t i; (i = progress->claimed.fetch_add(1, std::memory_order_relaxed)) < count;) {
      (*work)(i);
      progress->finished.fetch_add(1, std::memory_order_release);
    }
  };
  for (int64_t helper = 1; helper < std::min(threads, count); ++helper) {
    pool.Schedule([drain] { drain(); });
  }
  drain();
  while (progress->finished.load(std::memory_order_acquire) < count) std::this_thread::yield();
}

}  // namespace evogym
