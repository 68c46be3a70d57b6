// One control step of one world.
#pragma once

#include <vector>

#include "candidates.h"
#include "contact.h"
#include "euler.h"
#include "limits.h"
#include "rk4.h"
#include "tables.h"

namespace evogym {

struct Method {
  int64_t substeps;
  bool uses_euler;
};

// Holds memory from one call to the next and nothing else, so that a world's result does not
// depend on which thread ran it, or on what that thread ran before.
class Stepper {
 public:
  template <typename Real>
  Report step(const Tables<Real>& tables, const Motion<const PairRow<Real>>& before,
              const Drive<Real>& drive, Method method, const Motion<PairRow<Real>>& after,
              Table<bool> touching) {
    load_scene(tables, before, drive, scene_);
    Report report;
    for (int64_t substep = 0; substep < method.substeps; ++substep) {
      if (substep == 0 || !candidates_.still_hold(scene_)) {
        report.non_finite = !candidates_.search(tables.terrain, scene_);
        if (report.non_finite) break;
      }
      start_.assign(scene_.position.begin(), scene_.position.begin() + scene_.moving_points);
      report.unstable |= is_unstable(candidates_, scene_);
      find_contact_forces(candidates_, scene_, report);
      if (method.uses_euler) {
        advance_by_euler(scene_, springs_);
      } else {
        rk4_.advance(scene_, springs_);
      }
      limit_lengths(scene_, scratch_);
      limit_rigid_sides(scene_);
      update_true_velocities();
    }
    report.non_finite |= has_blown_up(scene_);
    store_motion(tables, scene_, after, touching);
    return report;
  }

 private:
  void update_true_velocities() {
    const Vec4 rate = 1 / scene_.constants.dt;
    for (int p = 0; p < scene_.moving_points; p += 2) {
      const Vec4 moved = Vec4::load(&scene_.position[p]) - Vec4::load(&start_[p]);
      (rate * moved).store(&scene_.true_velocity[p]);
    }
  }

  Scene scene_;
  Candidates candidates_;
  SpringPass springs_;
  Rk4 rk4_;
  std::vector<Vec2> start_, scratch_;
};

}  // namespace evogym
