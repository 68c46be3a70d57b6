// Stage 3, the other way: symplectic Euler.
#pragma once

#include "forces.h"
#include "springs.h"

namespace evogym {

inline void advance_by_euler(Scene& scene) {
  const StagedPairs points{scene.staged.data()};
  for (int p = 0; p < scene.live_points; p += 2) {
    const Vec4 x = Vec4::load(&scene.position[p]);
    points.place(p, x, x);
  }
  add_spring_pulls</*kSetsRestLengths=*/true>(scene);

  const Acceleration</*kHasFloor=*/true> acceleration(scene);
  for (int p = 0; p < scene.live_points; p += 2) {
    const Vec4 dt = scene.constants.dt * Vec4::load(&scene.mobility[p]);
    const Vec4 x = Vec4::load(&scene.position[p]), v = Vec4::load(&scene.velocity[p]);
    const Vec4 new_v = v + dt * acceleration(p, points.earlier_pull(p), x, v);
    new_v.store(&scene.velocity[p]);
    (x + dt * new_v).store(&scene.position[p]);
  }
}

}  // namespace evogym
