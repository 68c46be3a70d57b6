// Stage 3 for one point. A spring's pull depends on positions alone, and the positions of RK4's
// stages 3 and 4 follow from the first two. So two passes over the springs do all four stages.
#pragma once

#include "arithmetic.h"
#include "forces.h"
#include "tables.h"

namespace evogym {

// Velocities are kept as glides: the way that a point would go in half a substep. A stage's
// position is then a plain sum, which spares each spring its multiplications.
template <typename Real>
struct TimeStep {
  Real glide_per_velocity, velocity_per_glide;
  Real glide_per_acceleration;  // gained in half a substep
  Real drag_per_glide;

  explicit TimeStep(const ConstantsOf<Real>& c)
      : glide_per_velocity(Real(0.5) * c.dt),
        velocity_per_glide(Real(2) / c.dt),
        glide_per_acceleration(glide_per_velocity * glide_per_velocity),
        drag_per_glide(-c.viscous_drag * velocity_per_glide) {}
};

// The whole force on one point at one stage, for any glide.
template <typename Real>
struct StageForce {
  const ConstantsOf<Real>& constants;
  const TimeStep<Real>& step;
  Pair<Real> force;  // all that does not depend on the velocity
  Real depth;        // below the floor plane

  EVOGYM_INLINE Pair<Real> operator()(Pair<Real> glide) const {
    const Pair<Real> sum = mul_add(step.drag_per_glide, glide, force);
    const Truth<Real> is_below = depth > Real(0);
    if (__builtin_expect(!any(is_below), true)) return sum;
    const Pair<Real> velocity = step.velocity_per_glide * glide;
    return select(is_below, sum + floor_force(constants, depth, velocity), sum);
  }
};

// Where RK4's stages 3 and 4 have a point, from where it is. Stage 2 has it one glide on.
template <typename Vector>
struct Halfway {
  Vector third, fourth;
};

template <typename Vector>
struct Increments {
  Vector position, glide;
};

// `first` and `second` give the acceleration at those stages, for a glide.
template <typename Real, typename Vector, typename Acceleration>
EVOGYM_INLINE Halfway<Vector> rk4_halfway(TimeStep<Real> step, Vector glide, Acceleration first,
                                          Acceleration second) {
  const Vector glide2 = mul_add(step.glide_per_acceleration, first(glide), glide);
  const Vector glide3 = mul_add(step.glide_per_acceleration, second(glide2), glide);
  return {glide2, glide3 + glide3};
}

template <typename Real, typename Vector, typename Acceleration>
EVOGYM_INLINE Increments<Vector> rk4_increments(TimeStep<Real> step, Vector glide,
                                                Halfway<Vector> halfway, Acceleration third,
                                                Acceleration fourth) {
  // The glide that each stage's acceleration gives in half a substep, times the stage's weight.
  const Vector gain1 = halfway.third - glide, gain2 = halfway.fourth - (glide + glide);
  const Real per_acceleration = step.glide_per_acceleration;
  const Vector gain3 = (per_acceleration + per_acceleration) * third(Real(0.5) * halfway.fourth);
  const Vector gains = gain1 + gain2 + gain3;
  const Real one_third = Real(1. / 3);
  return {mul_add(one_third, gains + gain1, glide + glide),
          one_third * mul_add(per_acceleration, fourth(glide + gain3), gains)};
}

template <typename Real, typename Vector>
EVOGYM_INLINE Increments<Vector> euler_increments(TimeStep<Real> step, Vector glide,
                                                  Vector acceleration) {
  const Vector gain = Real(2) * step.glide_per_acceleration * acceleration;
  return {Real(2) * (glide + gain), gain};
}

// Kahan's sum, for float32. A substep's move is so small that its rounding would be the largest
// error by far. `rounding` is what the position has lost so far, which the next move makes good.
template <typename Real>
EVOGYM_INLINE void shift_carefully(Pair<Real>& position, Pair<Real>& rounding, Pair<Real> by,
                                   Truth<Real> is_free) {
  const Pair<Real> from = position, owed = by + rounding;
  position = select(is_free, from + owed, from);
  rounding = owed - (position - from);
}

}  // namespace evogym
