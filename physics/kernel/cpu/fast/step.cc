// One control step of several worlds in float32, one in each lane of the processor's vectors.

#include <algorithm>
#include <memory>
#include <new>

#include "candidates.h"
#include "contact.h"
#include "cpu/exporting.h"
#include "integrators.h"
#include "interface.h"
#include "limits.h"
#include "loading.h"

namespace evogym::fast {
namespace {

// Holds memory from one call to the next and nothing else.
class Stepper {
 public:
  __attribute__((noinline)) void step(const Jobs& jobs, Method method) {
    group_.cell_size = jobs[0]->tables.terrain.cell_size;
    loader_.load(jobs, group_);
    candidates_.reset(group_);
    for (int64_t substep = 0; substep < method.substeps; ++substep) {
      if (substep == 0 || !candidates_.still_hold(group_)) candidates_.search(jobs, group_);
      group_.is_unstable |= is_unstable(candidates_, group_);
      add_contact_forces(candidates_, group_);
      method.uses_euler ? advance_by_euler(group_) : advance_by_rk4(group_);
      limit_lengths(group_);
      limit_rigid_sides(group_);
    }
    group_.has_blown_up |= has_blown_up(group_);
    loader_.store(jobs, group_);
  }

 private:
  Group group_;
  Loader loader_;
  Candidates candidates_;
};

const char* step_group(LaneJob* jobs, int count, Method method) try {
  Jobs lanes;
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = &jobs[std::min(lane, count - 1)];
  // On the heap: not every loader aligns a library's thread-local memory for wide vectors.
  thread_local const auto stepper = std::make_unique<Stepper>();
  [[maybe_unused]] const FlushToZero flushing;
  stepper->step(lanes, method);
  return nullptr;
} catch (const BadInput& error) {
  return error.message;
} catch (const std::bad_alloc&) {
  return "out of memory";
}

}  // namespace
}  // namespace evogym::fast

EVOGYM_EXPORT const evogym::LaneKernel* evogym_lane_kernel() {
  static_assert(evogym::fast::kLanes <= evogym::kMostLanes);
  static constexpr evogym::LaneKernel kernel{evogym::fast::kLanes, evogym::fast::step_group};
  return &kernel;
}
