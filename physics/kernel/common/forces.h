// The forces of contact: between cells, and with the floor plane.
#pragma once

#include "arithmetic.h"
#include "tables.h"

namespace evogym {

// Friction's argument is nearly always small. There the series is exact to the last place.
template <typename Real>
EVOGYM_INLINE Real quick_tanh(Real x) {
  const Real s = x * x;
  const Real series = x + x * s *
                              ((Real(-1. / 3) + s * Real(2. / 15)) +
                               s * s * (Real(-17. / 315) + s * Real(62. / 2835)));
  const Truth<Real> is_large = !(s < Real(1. / 1024));
  if (__builtin_expect(!any(is_large), true)) return series;
  return select(is_large, tanh(x), series);
}

// On a point that is `depth` below the plane.
template <typename Real, typename Vector>
EVOGYM_INLINE Vector floor_force(const ConstantsOf<Real>& c, Real depth, Vector velocity) {
  const Real push = c.collision_const_ground * depth;
  const Real grip = c.dynamic_friction_const * push;
  return Vector{-c.ground_friction_const * grip * tanh(grip * velocity[kX]),
                push - c.ground_vel_damping * velocity[kY]};
}

// A cell's side pushing out a point that is `depth` inside. Velocities are the true ones.
template <typename Real, typename Vector>
class Push {
 public:
  // `tangent` has length 1, and runs anticlockwise round the cell.
  EVOGYM_INLINE Push(const ConstantsOf<Real>& c, Vector tangent, Real depth, Vector point_velocity)
      : normal_{tangent[kY], -tangent[kX]}, damper_(c.collision_vel_damping * normal_) {
    const Real push = c.collision_const_obj * (c.collision_base_dist + depth);
    const Real grip = c.dynamic_friction_const * push;
    const Real slip =
        quick_tanh(select(grip != Real(0), dot(tangent, point_velocity) / grip, Real(0)));
    force_ = push * normal_ - c.friction_const * grip * slip * tangent;
  }

  EVOGYM_INLINE Vector on_point(Vector velocity) const {
    return force_ - dot(normal_, velocity) * damper_;
  }
  // Each end of the side takes half of this, the other way.
  EVOGYM_INLINE Vector against_end(Vector velocity) const {
    return force_ + dot(normal_, velocity) * damper_;
  }

 private:
  Vector normal_, damper_, force_;
};

}  // namespace evogym
