// The jax.ffi entry points: one control step for a batch of worlds, on all cores.

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "call.h"
#include "direct.h"
#include "exact/step.h"
#include "exporting.h"
#include "fast/interface.h"
#include "first_step.h"

namespace evogym {
namespace {

// One world a thread, in float64.
template <ffi::DataType kType>
void step_exactly(Call<kType>& call, ffi::ThreadPool& pool, Method method, double cell_size) {
  using Real = ffi::NativeType<kType>;
  using Reals = ffi::Buffer<kType>;
  const int64_t any = kAnySize;
  const auto constants = call.template next<const Real, Reals>({kConstantCount});
  const auto counts = call.template next<const Counts, IntBuffer>({4});
  const auto points = call.template next<const PointRow, IntBuffer>({call.slots(), 3});
  const auto masses = call.template next<const PairRow<Real>, Reals>({call.slots(), 2});
  const auto springs = call.template next<const SpringRow, IntBuffer>({any, 3});
  const auto values = call.template next<const SpringValueRow<Real>, Reals>({springs.size(), 2});
  const auto rigid_sides = call.template next<const int32_t, IntBuffer>({any});
  const auto cells = call.template next<const CellRow, IntBuffer>({any, 9});
  const auto terrain_points = call.template next<const PairRow<Real>, Reals>({any, 2});
  const auto terrain_cells = call.template next<const TerrainCellRow, IntBuffer>({any, 5});
  const auto lookup = call.template next<const int32_t, IntBuffer>({any, any});
  call.expect_springs(springs.size());

  on_all_threads(pool, call.worlds(), [&](int64_t w) {
    call.leave_unchanged(w);  // padding points stay so
    if (!call.is_active(w)) return;
    const Terrain<Real> terrain{terrain_points[w], terrain_cells[w], lookup[w].rows,
                                lookup.size(0),    lookup.size(1),   cell_size};
    const Tables<Real> tables{constants[w].rows, counts[w][0],   points[w], masses[w], springs[w],
                              values[w],         rigid_sides[w], cells[w],  terrain};
    thread_local Stepper stepper;
    call.record(w, stepper.step(tables, call.before(w), call.drive(w), method, call.after(w),
                                call.touching(w)));
  });
}

std::atomic<const LaneKernel*> lane_kernel{nullptr};

// One world a lane, in float32. Groups are formed anew in every step, so an episode that has ended
// holds no lane.
void step_in_lanes(Call<ffi::F32>& call, ffi::ThreadPool& pool, Method method, double cell_size) {
  using Floats = ffi::Buffer<ffi::F32>;
  const LaneKernel* const kernel = lane_kernel;
  if (!kernel) throw BadInput{"no library of lanes is loaded"};
  const int64_t any = kAnySize;
  const auto constants = call.next<const float, Floats>({kConstantCount});
  const auto topology = call.next<const int32_t, IntBuffer>({});
  const auto points = call.next<const int32_t, IntBuffer>({call.slots()});
  const auto springs = call.next<const SpringEndsRow, IntBuffer>({any, 2});
  const auto values = call.next<const SpringValueRow<float>, Floats>({springs.size(), 2});
  const auto rigid_sides = call.next<const int32_t, IntBuffer>({any});
  const auto cells = call.next<const CellRow, IntBuffer>({any, 9});
  const auto terrain_points = call.next<const PairRow<float>, Floats>({any, 2});
  const auto terrain_cells = call.next<const TerrainCellRow, IntBuffer>({any, 5});
  const auto lookup = call.next<const int32_t, IntBuffer>({any, any});
  call.expect_springs(springs.size());

  const auto job_of = [&](int64_t w) -> LaneJob {
    const Terrain<float> terrain{terrain_points[w], terrain_cells[w], lookup[w].rows,
                                 lookup.size(0),    lookup.size(1),   cell_size};
    const SlotTables tables{constants[w].rows, points[w], springs[w], values[w],
                            rigid_sides[w],    cells[w],  terrain};
    return {tables, call.before(w), call.drive(w), call.after(w), call.touching(w), {}};
  };

  std::vector<std::pair<int32_t, int64_t>> queue;  // of topologies and worlds
  std::vector<int64_t> beginners;
  for (int64_t w = 0, worlds = call.worlds(); w < worlds; ++w) {
    if (!call.is_active(w)) {
      call.leave_unchanged(w);
    } else if (is_at_spawn(call.before(w))) {
      beginners.push_back(w);
    } else {
      queue.push_back({topology[w][0], w});
    }
  }
  std::sort(queue.begin(), queue.end());
  const int64_t waiting = queue.size(), lanes = kernel->lanes,
                groups = (waiting + lanes - 1) / lanes;

  const auto step_group = [&](int64_t group) {
    const auto* const members = &queue[group * lanes];
    const int count = static_cast<int>(std::min(lanes, waiting - group * lanes));
    LaneJob jobs[kMostLanes];
    for (int lane = 0; lane < count; ++lane) jobs[lane] = job_of(members[lane].second);
    if (const char* failure = kernel->step(jobs, count, method)) throw BadInput{failure};
    for (int lane = 0; lane < count; ++lane) call.record(members[lane].second, jobs[lane].report);
  };
  const auto step_beginner = [&](int64_t w) {
    thread_local FirstStepper stepper;
    LaneJob job = job_of(w);
    stepper.step(job, method);
    call.record(w, job.report);
  };
  on_all_threads(pool, groups + beginners.size(), [&](int64_t i) {
    i < groups ? step_group(i) : step_beginner(beginners[i - groups]);
  });
}

// Of float32, float64 and fast: handlers that answer in place of this library's, or null.
std::atomic<XLA_FFI_Handler*> stand_ins[3];

XLA_FFI_Error* answer(XLA_FFI_CallFrame* frame, XLA_FFI_Handler* own, XLA_FFI_Handler* stand_in) {
  return (stand_in ? stand_in : own)(frame);
}

}  // namespace
}  // namespace evogym

EVOGYM_EXPORT XLA_FFI_Error* evogym_step_float32(XLA_FFI_CallFrame* frame) {
  return evogym::answer(frame, evogym::handle<xla::ffi::F32, evogym::step_exactly>,
                        evogym::stand_ins[0]);
}

EVOGYM_EXPORT XLA_FFI_Error* evogym_step_float64(XLA_FFI_CallFrame* frame) {
  return evogym::answer(frame, evogym::handle<xla::ffi::F64, evogym::step_exactly>,
                        evogym::stand_ins[1]);
}

EVOGYM_EXPORT XLA_FFI_Error* evogym_step_fast(XLA_FFI_CallFrame* frame) {
  return evogym::answer(frame, evogym::handle<xla::ffi::F32, evogym::step_in_lanes>,
                        evogym::stand_ins[2]);
}

// XLA keeps a target's first handler. Through this, another kernel runs in what is compiled
// already.
EVOGYM_EXPORT void evogym_hand_over(XLA_FFI_Handler* float32, XLA_FFI_Handler* float64,
                                    XLA_FFI_Handler* fast) {
  evogym::stand_ins[0] = float32, evogym::stand_ins[1] = float64, evogym::stand_ins[2] = fast;
}

EVOGYM_EXPORT int evogym_step_directly(const evogym::DirectWorld* world) {
  return evogym::step_directly<evogym::Stepper>(*world);
}

// Takes what a library of lanes gives as `evogym_lane_kernel`, and says how many lanes it has.
EVOGYM_EXPORT int evogym_use_lanes(const evogym::LaneKernel* kernel) {
  evogym::lane_kernel = kernel;
  return kernel->lanes;
}

EVOGYM_EXPORT void evogym_limit_threads(int64_t threads) { evogym::thread_limit = threads; }

EVOGYM_EXPORT void evogym_add_callers(int64_t count) { evogym::callers += count; }

// Asked of the portable library, before another is loaded: 0, 1 with AVX2, or 2 with AVX-512 too.
EVOGYM_EXPORT int evogym_processor_level() {
#if defined(__x86_64__) && defined(__GNUC__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? 2 : 1;
#else
  return 0;
#endif
}
