// Between one table for each world, and one table with a world in each lane.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "lanes.h"

namespace evogym::fast {

// The lanes of a and b in turn, from lane kFirst on.
template <int kFirst, int... kLane>
EVOGYM_INLINE Words zip(Words a, Words b, std::integer_sequence<int, kLane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * kLanes)...);
#else
  return __builtin_shuffle(a, b, Words{(kFirst + kLane / 2 + kLane % 2 * kLanes)...});
#endif
}

EVOGYM_INLINE void transpose(Words (&square)[kLanes]) {
  constexpr auto lanes = std::make_integer_sequence<int, kLanes>();
#pragma GCC unroll 4
  for (int round = 1; round < kLanes; round *= 2) {
    Words zipped[kLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kLanes / 2; ++i) {
      zipped[2 * i] = zip<0>(square[i], square[i + kLanes / 2], lanes);
      zipped[2 * i + 1] = zip<kLanes / 2>(square[i], square[i + kLanes / 2], lanes);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) square[i] = zipped[i];
  }
}

// A table of 4-byte words. Word w of each world's own is element w here.
class LaneTable {
 public:
  Words& operator[](size_t word) { return words_[word]; }
  const Words& operator[](size_t word) const { return words_[word]; }
  Lanes number(size_t word) const { return Lanes::from_bits(words_[word]); }
  Vector pair(size_t row) const { return {number(2 * row), number(2 * row + 1)}; }
  void set_pair(size_t row, Vector pair) {
    words_[2 * row] = pair.x.to_bits(), words_[2 * row + 1] = pair.y.to_bits();
  }

  void read(const void* const (&tables)[kLanes], size_t size) {
    size_ = size;
    if (words_.size() < size) words_.resize(size);
    const auto word = [&](int lane, size_t w) {
      return static_cast<const char*>(tables[lane]) + 4 * w;
    };
    for (size_t w = 0; size < kLanes && w < size; ++w) {
      for (int lane = 0; lane < kLanes; ++lane) {
        int32_t value;
        std::memcpy(&value, word(lane, w), 4);
        words_[w][lane] = value;
      }
    }
    for (size_t next = 0; size >= kLanes && next < size; next += kLanes) {
      const size_t first = std::min(next, size - kLanes);  // the last square overlaps
      Words square[kLanes];
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) {
        std::memcpy(&square[lane], word(lane, first), sizeof(Words));
      }
      transpose(square);
      Words* const words = &words_[first];
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) words[i] = square[i];
    }
  }

  // Several lanes may have one table, if they hold the same.
  void write(void* const (&tables)[kLanes]) const {
    const size_t size = size_;
    const auto word = [&](int lane, size_t w) { return static_cast<char*>(tables[lane]) + 4 * w; };
    for (size_t w = 0; size < kLanes && w < size; ++w) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const int32_t value = words_[w][lane];
        std::memcpy(word(lane, w), &value, 4);
      }
    }
    for (size_t next = 0; size >= kLanes && next < size; next += kLanes) {
      const size_t first = std::min(next, size - kLanes);
      Words square[kLanes];
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) square[i] = words_[first + i];
      transpose(square);
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) {
        std::memcpy(word(lane, first), &square[lane], sizeof(Words));
      }
    }
  }

 private:
  std::vector<Words> words_;
  size_t size_ = 0;
};

}  // namespace evogym::fast
