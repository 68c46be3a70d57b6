// The forces on a point besides its springs.
#pragma once

#include "common/forces.h"
#include "scene.h"

namespace evogym {

inline Vec2 floor_force_at(const Constants& c, Vec2 position, Vec2 velocity) {
  return position[kY] < 0 ? floor_force(c, -position[kY], velocity) : Vec2{};
}

inline bool is_below_floor(Vec4 two_positions) { return less(two_positions, 0.0) & 0b1010; }

// Without kHasFloor it is for points that are known to be above the floor plane.
template <bool kHasFloor>
class Acceleration {
 public:
  explicit Acceleration(const Scene& scene)
      : drag_(scene.constants.viscous_drag),
        gravity_(Vec2{0, scene.constants.gravity}, Vec2{0, scene.constants.gravity}),
        constants_(scene.constants),
        held_force_(scene.held_force.data()),
        inverse_mass_(scene.inverse_mass.data()) {}

  // Of the points p and p + 1, at positions x and velocities v.
  EVOGYM_INLINE Vec4 operator()(size_t p, Vec4 spring_pull, Vec4 x, Vec4 v) const {
    Vec4 force = spring_pull + Vec4::load(held_force_ + p) - drag_ * v;
    if (kHasFloor && is_below_floor(x)) {
      force = force + Vec4(floor_force_at(constants_, x.low(), v.low()),
                           floor_force_at(constants_, x.high(), v.high()));
    }
    return force * Vec4::load(inverse_mass_ + p) - gravity_;
  }

 private:
  const Vec4 drag_, gravity_;
  const Constants& constants_;
  const Vec2 *const held_force_, *const inverse_mass_;
};

}  // namespace evogym
