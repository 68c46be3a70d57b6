// Going through the entries for which a test holds in some lane. Such tests fall either way, so a
// branch on each would cost more than the test: they are gathered as bits first.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lanes.h"

namespace evogym::fast {

// Bit b is for index first + b. There must be 32 at most.
template <typename Test>
EVOGYM_INLINE uint32_t hits_in(int first, int end, Test test) {
  uint32_t hits = 0;
  for (int i = end - 1; i >= first; --i) hits = 2 * hits + any(test(i));
  return hits;
}

// Calls visit(index, the lanes in which the test holds), in order.
template <typename Test, typename Visit>
EVOGYM_INLINE void for_each_hit(int first, int end, Test test, Visit visit) {
  for (; first < end; first += 32) {
    for (uint32_t hits = hits_in(first, std::min(first + 32, end), test); hits; hits &= hits - 1) {
      const int i = first + __builtin_ctz(hits);
      visit(i, test(i));
    }
  }
}

template <typename Entry, typename Test>
EVOGYM_INLINE void list_where(const std::vector<Entry>& entries, std::vector<const Entry*>& list,
                              Test test) {
  list.clear();
  for_each_hit(
      0, entries.size(), [&](int i) { return test(entries[i]); },
      [&](int i, Mask) { list.push_back(&entries[i]); });
}

}  // namespace evogym::fast
