// Stages 2, 4 and 5 for one spring: its rest length, its pull, and the limits on its length.
#pragma once

#include "arithmetic.h"

namespace evogym {

// Every spring, actuated or not, rests a little nearer its goal than it is now.
template <typename Real>
EVOGYM_INLINE Real rest_length(Real length, Real goal, Real convergence) {
  return length + convergence * (goal - length);
}

// The share of a spring's vector by which a limit moves each end towards the other.
template <typename Real>
EVOGYM_INLINE Real limit_share(Real length, Real shortest, Real longest, Real gain) {
  return gain * (length - min(max(length, shortest), longest)) / length;
}

// The lengths that a limit allows, as multiples of the initial one.
template <typename Real>
class Band {
 public:
  EVOGYM_INLINE Band(Real strain, Real gain)
      : shortest_(Real(1) - strain),
        longest_(Real(1) + strain),
        least_square_(max(shortest_, Real(0)) * shortest_),
        most_square_(longest_ * longest_),
        gain_(gain) {}

  EVOGYM_INLINE Truth<Real> excludes(Real square) const {
    return (square < least_square_) | (square > most_square_);
  }
  EVOGYM_INLINE Real share(Real square) const {
    return limit_share(sqrt(square), shortest_, longest_, gain_);
  }
  // The same outside the band. The root and the division do not wait for each other.
  EVOGYM_INLINE Real quick_share(Real square) const {
    const Real limit = select(square < least_square_, shortest_, longest_);
    return mul_add(-gain_ * limit * (Real(1) / square), sqrt(square), gain_);
  }

 private:
  Real shortest_, longest_, least_square_, most_square_, gain_;
};

// A spring's pull on its near end: `tension` times `vector`, which leads to the far end.
template <typename Real>
struct Pull {
  Real tension;
  Pair<Real> vector;
};

// A spring through one substep, in the form that float32 needs. Its pull is a large stiffness times
// a small difference of lengths, which float32 cannot take. So a later stage's pull is worked out
// from how the ends have moved since the first, and needs no root either.
template <typename Real>
struct Spring {
  Real stiffness, goal;
  Real tension, inverse_square;  // at the start of the substep; the second is of the length

  // Stage 2. `is_present` keeps a spring without stiffness at exactly 0, whatever its ends do.
  EVOGYM_INLINE Pull<Real> begin(Pair<Real> vector, Truth<Real> is_present, Real convergence) {
    const Real square = dot(vector, vector);
    inverse_square = select(is_present, Real(1) / square, Real(0));
    // stiffness · (1 − rest_length / length)
    tension = stiffness * convergence * mul_add(-goal * inverse_square, sqrt(square), Real(1));
    return {tension, vector};
  }

  // Once the far end has moved against the near one by `shift`.
  EVOGYM_INLINE Pull<Real> after(Pair<Real> vector, Pair<Real> shift) const {
    const Pair<Real> moved = vector + shift;
    // The squared length has grown by the share q, so the spring has gained 1 − 1/√(1 + q) of its
    // new length. For small q a series gives that to 1e-5 at worst.
    const Real q = dot(shift, vector + moved) * inverse_square, q2 = q * q;
    const Real gain_over_q = mul_add(q2, mul_add(q, Real(-35. / 128), Real(5. / 16)),
                                     mul_add(q, Real(-3. / 8), Real(1. / 2)));
    const Real firmness = stiffness - tension;
    const Real by_series = mul_add(firmness * q, gain_over_q, tension);
    const Truth<Real> is_large = q2 > Real(1. / 256);
    if (__builtin_expect(!any(is_large), true)) return {by_series, moved};
    return {select(is_large, stiffness - firmness / sqrt(Real(1) + q), by_series), moved};
  }
};

// The same in the plain form, for float64. A spring at rest pulls with exactly nothing.
template <typename Real>
struct PlainSpring {
  Real stiffness, goal;
  Real rest;

  EVOGYM_INLINE Pull<Real> begin(Pair<Real> vector, Truth<Real> is_present, Real convergence) {
    const Real length = sqrt(dot(vector, vector));
    rest = rest_length(length, goal, convergence);
    return {select(is_present, tension_at(length), Real(0)), vector};
  }

  EVOGYM_INLINE Pull<Real> after(Pair<Real> vector, Pair<Real> shift) const {
    const Pair<Real> moved = vector + shift;
    return {tension_at(sqrt(dot(moved, moved))), moved};
  }

  EVOGYM_INLINE Real tension_at(Real length) const { return stiffness * (length - rest) / length; }
};

}  // namespace evogym
