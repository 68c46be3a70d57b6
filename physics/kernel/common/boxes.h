// Bounding boxes.
#pragma once

#include "arithmetic.h"

namespace evogym {

template <typename Real>
struct BoxOf {
  using Vector = Pair<Real>;

  Vector low, high;

  static EVOGYM_INLINE BoxOf nowhere() {
    const Real far = infinity();
    return {{far, far}, {-far, -far}};
  }
  static EVOGYM_INLINE BoxOf around(const Vector& a, const Vector& b, const Vector& c,
                                    const Vector& d) {
    return {min(min(a, b), min(c, d)), max(max(a, b), max(c, d))};
  }

  EVOGYM_INLINE BoxOf grown(Real margin) const {
    return {low - Vector{margin, margin}, high + Vector{margin, margin}};
  }
  EVOGYM_INLINE void join(const BoxOf& other) {
    low = min(other.low, low), high = max(other.high, high);
  }
  EVOGYM_INLINE Truth<Real> touches(const BoxOf& other) const {
    return (low.x <= other.high.x) & (low.y <= other.high.y) & (other.low.x <= high.x) &
           (other.low.y <= high.y);
  }
  EVOGYM_INLINE Truth<Real> holds(Vector point) const { return touches({point, point}); }

  EVOGYM_INLINE friend BoxOf select(Truth<Real> truth, const BoxOf& a, const BoxOf& b) {
    return {select(truth, a.low, b.low), select(truth, a.high, b.high)};
  }
};

}  // namespace evogym
