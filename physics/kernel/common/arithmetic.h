// What the formulas in this folder are written in. Their `Real` is a plain number, or a type that
// holds one number for each of several worlds and brings its own versions of these functions.
#pragma once

#include "standard.h"

namespace evogym {

// What comparing two Reals gives.
template <typename Real>
using Truth = decltype(Real(0.f) < Real(0.f));

float plain_number(float*);
double plain_number(double*);
template <typename Real>
using IfPlain = decltype(plain_number(static_cast<Real*>(nullptr)));

EVOGYM_INLINE bool any(bool truth) { return truth; }
template <typename Real>
EVOGYM_INLINE IfPlain<Real> select(bool truth, Real if_true, Real if_false) {
  return truth ? if_true : if_false;
}
template <typename Real>
EVOGYM_INLINE IfPlain<Real> min(Real a, Real b) {
  return a < b ? a : b;
}
template <typename Real>
EVOGYM_INLINE IfPlain<Real> max(Real a, Real b) {
  return a > b ? a : b;
}
// a·b + c, rounded once where the processor can.
template <typename Real>
EVOGYM_INLINE IfPlain<Real> mul_add(Real a, Real b, Real c) {
#ifdef FP_FAST_FMA
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

constexpr int kX = 0, kY = 1;

// A point or a direction. A formula's `Vector` is this, or anything else with [kX] and [kY].
template <typename Real>
struct Pair {
  Real x, y;

  EVOGYM_INLINE Real operator[](int axis) const { return axis == kX ? x : y; }
  EVOGYM_INLINE friend Pair operator+(Pair a, Pair b) { return {a.x + b.x, a.y + b.y}; }
  EVOGYM_INLINE friend Pair operator-(Pair a, Pair b) { return {a.x - b.x, a.y - b.y}; }
  EVOGYM_INLINE friend Pair operator*(Real a, Pair b) { return {a * b.x, a * b.y}; }
  EVOGYM_INLINE friend Pair min(Pair a, Pair b) { return {min(a.x, b.x), min(a.y, b.y)}; }
  EVOGYM_INLINE friend Pair max(Pair a, Pair b) { return {max(a.x, b.x), max(a.y, b.y)}; }
  EVOGYM_INLINE friend Pair mul_add(Real a, Pair b, Pair c) {
    return {mul_add(a, b.x, c.x), mul_add(a, b.y, c.y)};
  }
  EVOGYM_INLINE friend Pair select(Truth<Real> truth, Pair a, Pair b) {
    return {select(truth, a.x, b.x), select(truth, a.y, b.y)};
  }
  // Not fused, so that it is exactly 0 for equal vectors: ties decide the first contacts.
  EVOGYM_INLINE friend Real cross(Pair a, Pair b) { return a.x * b.y - a.y * b.x; }
};

template <typename Vector>
EVOGYM_INLINE auto dot(Vector a, Vector b) {
  return mul_add(a[kX], b[kX], a[kY] * b[kY]);
}

}  // namespace evogym
