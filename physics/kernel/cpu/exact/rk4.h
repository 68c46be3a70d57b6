// Stage 3: classic RK4.
//
// A spring's pull depends on positions alone. The positions of RK4's stages 1 and 2 follow from
// the state, and those of stages 3 and 4 from the first two. So two passes over the springs do all
// four stages.
#pragma once

#include <algorithm>
#include <vector>

#include "forces.h"
#include "springs.h"

namespace evogym {

class Rk4 {
 public:
  void fit(const Scene& scene) { halfway_.resize(scene.live_points / 2); }

  // Returns how far, along either axis, any point has ended from where stage 4 had it.
  double advance(Scene& scene) {
    const StagedPairs points{scene.staged.data()};
    bool meets_floor = begin(scene, points);
    add_spring_pulls</*kSetsRestLengths=*/true>(scene);
    meets_floor = meets_floor ? go_halfway<true>(scene, points) : go_halfway<false>(scene, points);
    add_spring_pulls</*kSetsRestLengths=*/false>(scene);
    return meets_floor ? finish<true>(scene, points) : finish<false>(scene, points);
  }

 private:
  struct Halfway {
    Vec4 v3, velocity_sum, acceleration_sum;
  };

  // Places stages 1 and 2. Returns whether either is below the floor plane anywhere.
  static bool begin(const Scene& scene, StagedPairs points) {
    const Vec4 half_dt = scene.constants.dt / 2;
    const Vec2 *const position = scene.position.data(), *const velocity = scene.velocity.data();
    Vec4 lowest = 0.0;
    for (size_t p = 0, count = scene.live_points; p < count; p += 2) {
      const Vec4 x = Vec4::load(position + p), x2 = x + half_dt * Vec4::load(velocity + p);
      points.place(p, x, x2);
      lowest = min(min(x, x2), lowest);
    }
    return is_below_floor(lowest);
  }

  // The same for stages 3 and 4.
  template <bool kHasFloor>
  bool go_halfway(const Scene& scene, StagedPairs points) {
    const Vec4 dt = scene.constants.dt, half_dt = scene.constants.dt / 2;
    const Acceleration<kHasFloor> acceleration(scene);
    const Vec2 *const position = scene.position.data(), *const velocity = scene.velocity.data();
    Halfway* halfway = halfway_.data();
    Vec4 lowest = 0.0;
    for (size_t p = 0, count = scene.live_points; p < count; p += 2) {
      const Vec4 x = Vec4::load(position + p), v = Vec4::load(velocity + p);
      const Vec4 a1 = acceleration(p, points.earlier_pull(p), x, v);
      const Vec4 v2 = v + half_dt * a1;
      const Vec4 a2 = acceleration(p, points.later_pull(p), x + half_dt * v, v2);
      const Vec4 v3 = v + half_dt * a2;
      const Vec4 x3 = x + half_dt * v2, x4 = x + dt * v3;
      *halfway++ = {v3, v + 2.0 * (v2 + v3), a1 + 2.0 * a2};
      points.place(p, x3, x4);
      lowest = min(min(x3, x4), lowest);
    }
    return is_below_floor(lowest);
  }

  template <bool kHasFloor>
  double finish(Scene& scene, StagedPairs points) const {
    const Vec4 dt = scene.constants.dt, sixth_dt = scene.constants.dt / 6;
    const Acceleration<kHasFloor> acceleration(scene);
    Vec2 *const position = scene.position.data(), *const velocity = scene.velocity.data();
    const Vec2* const mobility = scene.mobility.data();
    const Halfway* halfway = halfway_.data();
    Vec4 furthest = 0.0;
    for (size_t p = 0, count = scene.live_points; p < count; p += 2) {
      const Halfway& h = *halfway++;
      const Vec4 x = Vec4::load(position + p), v = Vec4::load(velocity + p);
      const Vec4 x3 = points.earlier_position(p);
      const Vec4 x4 = points.later_position(p);
      const Vec4 a3 = acceleration(p, points.earlier_pull(p), x3, h.v3);
      const Vec4 v4 = v + dt * a3;
      const Vec4 a4 = acceleration(p, points.later_pull(p), x4, v4);
      // Pinned points moved in the inner stages, as in EvoGym: only this last step skips them.
      const Vec4 weight = sixth_dt * Vec4::load(mobility + p);
      const Vec4 new_x = x + weight * (h.velocity_sum + v4);
      new_x.store(position + p);
      furthest = max(furthest, abs(new_x - x4));
      (v + weight * (h.acceleration_sum + 2.0 * a3 + a4)).store(velocity + p);
    }
    const Vec2 both_axes = max(furthest.low(), furthest.high());
    return std::max(both_axes[kX], both_axes[kY]);
  }

  std::vector<Halfway> halfway_;  // for each pair of points
};

}  // namespace evogym
