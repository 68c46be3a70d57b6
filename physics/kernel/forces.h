// The forces on a point besides its springs.
#pragma once

#include <cmath>

#include "scene.h"

namespace evogym {

inline Vec2 floor_force(const Constants& c, double height, Vec2 velocity) {
  if (!(height < 0)) return {0, 0};
  const double push = -c.collision_const_ground * height;
  const double grip = c.dynamic_friction_const * push;
  return {-c.ground_friction_const * grip * std::tanh(grip * velocity.x),
          push - c.ground_vel_damping * velocity.y};
}

class Acceleration {
 public:
  explicit Acceleration(const Scene& scene)
      : drag_(scene.constants.viscous_drag),
        gravity_({0, scene.constants.gravity}, {0, scene.constants.gravity}),
        constants_(scene.constants),
        held_force_(scene.held_force.data()),
        inverse_mass_(scene.inverse_mass.data()) {}

  // Of the points p and p + 1, at positions x and velocities v.
  Vec4 operator()(int p, Vec4 spring_pull, Vec4 x, Vec4 v) const {
    Vec4 force = spring_pull + Vec4::load(held_force_ + p) - drag_ * v;
    if (less(x, 0.0) & 0b1010) {
      force = force + Vec4(floor_force(constants_, x[1], {v[0], v[1]}),
                           floor_force(constants_, x[3], {v[2], v[3]}));
    }
    return force * Vec4::load(inverse_mass_ + p) - gravity_;
  }

 private:
  const Vec4 drag_, gravity_;
  const Constants& constants_;
  const Vec2 *const held_force_, *const inverse_mass_;
};

}  // namespace evogym
