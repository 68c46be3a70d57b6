// Bounding boxes, one in each lane.
#pragma once

#include <limits>

#include "group.h"

namespace evogym::fast {

struct Box {
  Vector low, high;

  static EVOGYM_INLINE Box nowhere() {
    const Lanes far = std::numeric_limits<float>::infinity();
    return {{far, far}, {-far, -far}};
  }
  EVOGYM_INLINE Box grown(Lanes margin) const {
    return {low - Vector{margin, margin}, high + Vector{margin, margin}};
  }
  EVOGYM_INLINE void join(const Box& other) {
    low = min(other.low, low), high = max(other.high, high);
  }
  EVOGYM_INLINE Mask touches(const Box& other) const {
    return (low.x <= other.high.x) & (low.y <= other.high.y) & (other.low.x <= high.x) &
           (other.low.y <= high.y);
  }
  EVOGYM_INLINE Mask holds(Vector point) const { return touches({point, point}); }

  EVOGYM_INLINE friend Box select(Mask truth, const Box& a, const Box& b) {
    return {select(truth, a.low, b.low), select(truth, a.high, b.high)};
  }
};

EVOGYM_INLINE Box box_of(const Cell& cell) {
  const Vector &a = cell.corners[0]->position, &b = cell.corners[1]->position;
  const Vector &c = cell.corners[2]->position, &d = cell.corners[3]->position;
  return {min(min(a, b), min(c, d)), max(max(a, b), max(c, d))};
}

}  // namespace evogym::fast
