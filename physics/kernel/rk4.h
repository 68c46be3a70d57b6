// Stage 3: classic RK4.
//
// A spring's pull depends on positions alone. The positions of RK4's stages 1 and 2 follow from
// the state, and those of stages 3 and 4 from the first two. So two passes over the springs do all
// four stages.
#pragma once

#include <vector>

#include "forces.h"
#include "springs.h"

namespace evogym {

class Rk4 {
 public:
  void advance(Scene& scene, SpringPass& springs) {
    const int count = scene.moving_points;
    const Vec4 dt = scene.constants.dt;
    const Vec4 half_dt = scene.constants.dt / 2, sixth_dt = scene.constants.dt / 6;
    const Acceleration acceleration(scene);
    const SpringPass::Points points = springs.points(scene);
    Vec2* const position = scene.position.data();
    Vec2* const velocity = scene.velocity.data();
    const Vec2* const mobility = scene.mobility.data();
    halfway_.resize(count / 2);
    Halfway* const halfway = halfway_.data();

    for (int p = 0; p < count; p += 2) {
      const Vec4 x = Vec4::load(position + p);
      points.place(p, x, x + half_dt * Vec4::load(velocity + p));
    }
    springs.run</*kSetsRestLengths=*/true>(scene);

    for (int p = 0; p < count; p += 2) {
      const Vec4 x = Vec4::load(position + p), v = Vec4::load(velocity + p);
      const Vec4 a1 = acceleration(p, points.earlier_pull(p), x, v);
      const Vec4 v2 = v + half_dt * a1;
      const Vec4 a2 = acceleration(p, points.later_pull(p), x + half_dt * v, v2);
      const Vec4 v3 = v + half_dt * a2;
      const Vec4 x3 = x + half_dt * v2, x4 = x + dt * v3;
      halfway[p / 2] = {x3, x4, v3, v + 2.0 * (v2 + v3), a1 + 2.0 * a2};
      points.place(p, x3, x4);
    }
    springs.run</*kSetsRestLengths=*/false>(scene);

    for (int p = 0; p < count; p += 2) {
      const Halfway& h = halfway[p / 2];
      const Vec4 x = Vec4::load(position + p), v = Vec4::load(velocity + p);
      const Vec4 a3 = acceleration(p, points.earlier_pull(p), h.x3, h.v3);
      const Vec4 v4 = v + dt * a3;
      const Vec4 a4 = acceleration(p, points.later_pull(p), h.x4, v4);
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

  std::vector<Halfway> halfway_;  // for each pair of points
};

}  // namespace evogym
