// Stages 2 and 3: rest lengths, and classic RK4.
//
// A spring's pull depends on positions alone. The positions of RK4's stages 1 and 2 follow from
// the state, and those of stages 3 and 4 from the first two. So two passes over the springs do all
// four stages, each with two stages of a point in one vector.
#pragma once

#include <cmath>
#include <vector>

#include "scene.h"

namespace evogym {

inline Vec2 floor_force(const Constants& c, double height, Vec2 velocity) {
  if (!(height < 0)) return {0, 0};
  const double push = -c.collision_const_ground * height;
  const double grip = c.dynamic_friction_const * push;
  return {-c.ground_friction_const * grip * std::tanh(grip * velocity.x),
          push - c.ground_vel_damping * velocity.y};
}

class Integrator {
 public:
  void advance(Scene& scene) {
    const int count = scene.moving_points;
    staged_.resize(count);
    pull_.resize(count);
    halfway_.resize(count / 2);
    rest_.resize(scene.springs.size());

    const Constants& constants = scene.constants;
    const Vec4 dt = constants.dt, half_dt = constants.dt / 2, sixth_dt = constants.dt / 6;
    const Vec4 drag = constants.viscous_drag;
    const Vec4 gravity({0, constants.gravity}, {0, constants.gravity});
    Vec2* const position = scene.position.data();
    Vec2* const velocity = scene.velocity.data();
    const Vec2* const contact_force = scene.contact_force.data();
    const Vec2* const inverse_mass = scene.inverse_mass.data();
    const Vec2* const mobility = scene.mobility.data();
    Vec4* const staged = staged_.data();
    Vec4* const pull = pull_.data();
    Halfway* const halfway = halfway_.data();

    // The loops over points take two at a time: p and p + 1.
    auto acceleration = [&](int p, Vec4 spring_pull, Vec4 x, Vec4 v) {
      Vec4 force = spring_pull + Vec4::load(contact_force + p) - drag * v;
      if (less(x, 0.0) & 0b1010) {
        force = force + Vec4(floor_force(constants, x[1], {v[0], v[1]}),
                             floor_force(constants, x[3], {v[2], v[3]}));
      }
      return force * Vec4::load(inverse_mass + p) - gravity;
    };
    auto stage = [&](int p, Vec4 earlier, Vec4 later) {
      staged[p] = lows(earlier, later);
      staged[p + 1] = highs(earlier, later);
      pull[p] = pull[p + 1] = 0.0;
    };

    for (int p = 0; p < count; p += 2) {
      const Vec4 x = Vec4::load(position + p);
      stage(p, x, x + half_dt * Vec4::load(velocity + p));
    }
    pull_springs</*kSetsRestLengths=*/true>(scene);

    for (int p = 0; p < count; p += 2) {
      const Vec4 x = Vec4::load(position + p), v = Vec4::load(velocity + p);
      const Vec4 a1 = acceleration(p, lows(pull[p], pull[p + 1]), x, v);
      const Vec4 v2 = v + half_dt * a1;
      const Vec4 a2 = acceleration(p, highs(pull[p], pull[p + 1]), x + half_dt * v, v2);
      const Vec4 v3 = v + half_dt * a2;
      const Vec4 x3 = x + half_dt * v2, x4 = x + dt * v3;
      halfway[p / 2] = {x3, x4, v3, v + 2.0 * (v2 + v3), a1 + 2.0 * a2};
      stage(p, x3, x4);
    }
    pull_springs</*kSetsRestLengths=*/false>(scene);

    for (int p = 0; p < count; p += 2) {
      const Halfway& h = halfway[p / 2];
      const Vec4 x = Vec4::load(position + p), v = Vec4::load(velocity + p);
      const Vec4 a3 = acceleration(p, lows(pull[p], pull[p + 1]), h.x3, h.v3);
      const Vec4 v4 = v + dt * a3;
      const Vec4 a4 = acceleration(p, highs(pull[p], pull[p + 1]), h.x4, v4);
      // Pinned points moved in the inner stages, as in EvoGym: only this last step skips them.
      const Vec4 weight = sixth_dt * Vec4::load(mobility + p);
      (x + weight * (h.velocity_sum + v4)).store(position + p);
      (v + weight * (h.acceleration_sum + 2.0 * a3 + a4)).store(velocity + p);
    }
  }

 private:
  struct Halfway {
    Vec4 x3, x4, v3, velocity_sum, acceleration_sum;
  };

  template <bool kSetsRestLengths>
  void pull_springs(const Scene& scene) {
    const Vec4 convergence = scene.constants.actuator_convergence;
    const Vec4* const staged = staged_.data();
    Vec4* const pull = pull_.data();
    Vec4* rest = rest_.data();
    for (const SpringPair& pair : scene.springs) {
      const int a0 = pair.a[0], b0 = pair.b[0], a1 = pair.a[1], b1 = pair.b[1];
      const Vec4 first = staged[a0] - staged[b0], second = staged[a1] - staged[b1];
      const Vec4 x = evens(first, second), y = odds(first, second);
      const Vec4 length = sqrt(x * x + y * y);
      if constexpr (kSetsRestLengths) {
        const Vec4 present = lows(length, length);
        *rest = present + convergence * (pair.goal - present);
      }
      const Vec4 scale = pair.stiffness * (length - *rest++) / length;
      const Vec4 force_x = scale * x, force_y = scale * y;
      const Vec4 force0 = evens(force_x, force_y), force1 = odds(force_x, force_y);
      pull[a0] = pull[a0] - force0;
      pull[b0] = pull[b0] + force0;
      pull[a1] = pull[a1] - force1;
      pull[b1] = pull[b1] + force1;
    }
  }

  std::vector<Vec4> staged_, pull_;  // for each point, (x, y) at one stage and at the next
  std::vector<Vec4> rest_;           // for each pair of springs
  std::vector<Halfway> halfway_;     // for each pair of points
};

}  // namespace evogym
