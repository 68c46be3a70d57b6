// One control step of one world.
#pragma once

#include <algorithm>
#include <vector>

#include "candidates.h"
#include "contact.h"
#include "euler.h"
#include "limits.h"
#include "loading.h"
#include "rk4.h"

namespace evogym {

// Holds memory from one call to the next and nothing else, so that a world's result does not
// depend on which thread ran it, or on what that thread ran before.
class Stepper {
 public:
  template <typename Real>
  Report step(const Tables<Real>& tables, const Motion<const PairRow<Real>>& before,
              const Drive<Real>& drive, Method method, const Motion<PairRow<Real>>& after,
              Table<bool> touching) {
    loader_.load(tables, before, drive, scene_);
    candidates_.reset(tables.terrain, scene_);
    rk4_.fit(scene_);
    length_limit_.fit(scene_);
    start_.assign(scene_.position.begin(), scene_.position.begin() + scene_.live_points);

    Report report;
    for (int64_t substep = 0; substep < method.substeps; ++substep) {
      if (substep == 0 || !candidates_.still_hold(scene_)) {
        report.non_finite = !candidates_.search(tables.terrain, scene_);
        if (report.non_finite) break;
      }
      report.unstable |= is_unstable(candidates_, scene_);
      find_contact_forces(candidates_, scene_, report);
      double since_stage_4 = kInfinity;
      if (method.uses_euler) {
        advance_by_euler(scene_);
      } else {
        since_stage_4 = rk4_.advance(scene_);
      }
      length_limit_.apply(scene_, since_stage_4);
      limit_rigid_sides(scene_);
      update_true_velocities();
      if (substep == 0) {  // the other points stand still, whatever the state said
        std::fill(scene_.true_velocity.begin() + scene_.live_points, scene_.true_velocity.end(),
                  Vec2{});
      }
    }
    report.non_finite |= has_blown_up(scene_);
    loader_.store(tables, scene_, after, touching);
    return report;
  }

 private:
  void update_true_velocities() {
    const Vec4 rate = 1 / scene_.constants.dt;
    for (int p = 0; p < scene_.live_points; p += 2) {
      const Vec4 position = Vec4::load(&scene_.position[p]);
      (rate * (position - Vec4::load(&start_[p]))).store(&scene_.true_velocity[p]);
      position.store(&start_[p]);
    }
  }

  Scene scene_;
  Loader loader_;
  Candidates candidates_;
  Rk4 rk4_;
  LengthLimit length_limit_;
  std::vector<Vec2> start_;  // the positions at the start of the substep
};

}  // namespace evogym
