// The jax.ffi entry points: one control step for a batch of worlds, on all cores.

#include <algorithm>
#include <atomic>
#include <new>
#include <string>
#include <vector>

#include "batch.h"
#include "direct.h"
#include "exact/step.h"
#include "parallel.h"
#include "xla/ffi/api/ffi.h"

#ifdef _WIN32
#define EVOGYM_EXPORT extern "C" __declspec(dllexport)
#else
#define EVOGYM_EXPORT extern "C" __attribute__((visibility("default")))
#endif

namespace evogym {
namespace {

namespace ffi = xla::ffi;

using Ints = ffi::Buffer<ffi::S32>;
using Bools = ffi::Buffer<ffi::PRED>;

std::atomic<int64_t> thread_limit{1};
std::atomic<int64_t> callers{0};  // how many share those threads

template <ffi::DataType kType>
struct Handler {
  using Real = ffi::NativeType<kType>;
  using Reals = ffi::Buffer<kType>;
  using Pair = PairRow<Real>;

  static ffi::Error step(ffi::ThreadPool pool, int64_t substeps, bool uses_euler, double cell_size,
                         Reals positions_in, Reals velocities_in, Reals true_velocities_in,
                         Reals goals_in, Reals forces_in, Bools active_in, Reals constants_in,
                         Ints counts_in, Ints points_in, Reals masses_in, Ints springs_in,
                         Reals spring_values_in, Ints rigid_sides_in, Ints cells_in,
                         Reals terrain_points_in, Ints terrain_cells_in, Ints terrain_lookup_in,
                         ffi::Result<Reals> positions_out, ffi::Result<Reals> velocities_out,
                         ffi::Result<Reals> true_velocities_out, ffi::Result<Bools> unstable_out,
                         ffi::Result<Bools> non_finite_out, ffi::Result<Reals> sink_depth_out,
                         ffi::Result<Bools> touching_out) try {
    // Inputs that the batch shares have leading 1s, so only the outputs tell its shape.
    const Shape batch = unstable_out->dimensions();
    const int64_t any = kAnySize;
    const Batched<const Pair> positions(positions_in, batch, {any, 2}, "bad shape of positions");
    const int64_t slots = positions.size();
    const char* const bad_state = "the state's arrays differ in shape";
    const Batched<const Pair> velocities(velocities_in, batch, {slots, 2}, bad_state);
    const Batched<const Pair> true_velocities(true_velocities_in, batch, {slots, 2}, bad_state);
    const Batched<const Pair> forces(forces_in, batch, {any, 2}, "bad shape of forces");
    if (forces.size() != 0 && forces.size() != slots) throw BadInput{"bad shape of forces"};
    const Batched<const bool> active(active_in, batch, {}, "bad shape of active");

    const char* const bad_plan = "bad shape of a table in the plan";
    const Batched<const Real> constants(constants_in, batch, {kConstantCount}, bad_plan);
    const Batched<const Counts> counts(counts_in, batch, {4}, bad_plan);
    const Batched<const PointRow> points(points_in, batch, {slots, 3}, bad_plan);
    const Batched<const Pair> masses(masses_in, batch, {slots, 2}, bad_plan);
    const Batched<const SpringRow> springs(springs_in, batch, {any, 3}, bad_plan);
    const Batched<const SpringValueRow<Real>> spring_values(spring_values_in, batch,
                                                            {springs.size(), 2}, bad_plan);
    const Batched<const Real> goals(goals_in, batch, {springs.size()}, "bad shape of goals");
    const Batched<const int32_t> rigid_sides(rigid_sides_in, batch, {any}, bad_plan);
    const Batched<const CellRow> cells(cells_in, batch, {any, 9}, bad_plan);
    const Batched<const Pair> terrain_points(terrain_points_in, batch, {any, 2}, bad_plan);
    const Batched<const TerrainCellRow> terrain_cells(terrain_cells_in, batch, {any, 5}, bad_plan);
    const Batched<const int32_t> lookup(terrain_lookup_in, batch, {any, any}, bad_plan);
    if (!(cell_size > 1e-6 && cell_size < 1e6)) throw BadInput{"bad cell size"};

    const char* const bad_output = "bad shape of an output";
    const Batched<Pair> new_positions(*positions_out, batch, {slots, 2}, bad_output);
    const Batched<Pair> new_velocities(*velocities_out, batch, {slots, 2}, bad_output);
    const Batched<Pair> new_true_velocities(*true_velocities_out, batch, {slots, 2}, bad_output);
    const Batched<bool> unstable(*unstable_out, batch, {}, bad_output);
    const Batched<bool> non_finite(*non_finite_out, batch, {}, bad_output);
    const Batched<Real> sink_depth(*sink_depth_out, batch, {}, bad_output);
    const Batched<bool> touching(*touching_out, batch, {slots}, bad_output);

    const auto step_world = [&](int64_t w) {
      const Motion<const Pair> before{positions[w], velocities[w], true_velocities[w]};
      const Motion<Pair> after{new_positions[w], new_velocities[w], new_true_velocities[w]};
      // Padding points and ended episodes stay as they are.
      std::copy_n(before.positions.rows, slots, after.positions.rows);
      std::copy_n(before.velocities.rows, slots, after.velocities.rows);
      std::copy_n(before.true_velocities.rows, slots, after.true_velocities.rows);
      std::fill_n(touching[w].rows, slots, false);
      Report report;
      if (active[w][0]) {
        const Terrain<Real> terrain{terrain_points[w], terrain_cells[w], lookup[w].rows,
                                    lookup.size(0),    lookup.size(1),   cell_size};
        const Tables<Real> tables{constants[w].rows, counts[w][0], points[w],
                                  masses[w],         springs[w],   spring_values[w],
                                  rigid_sides[w],    cells[w],     terrain};
        thread_local Stepper stepper;
        report = stepper.step(tables, before, {goals[w], forces[w]}, {substeps, uses_euler}, after,
                              touching[w]);
      }
      unstable[w][0] = report.unstable;
      non_finite[w][0] = report.non_finite;
      sink_depth[w][0] = static_cast<Real>(report.sink_depth);
    };

    std::atomic<const char*> failure{nullptr};
    const int64_t threads = thread_limit / std::max<int64_t>(callers, 1);
    parallel_for(pool, threads, unstable_out->element_count(), [&](int64_t w) {
      try {
        step_world(w);
      } catch (const BadInput& error) {
        failure = error.message;
      } catch (const std::bad_alloc&) {
        failure = "out of memory";
      }
    });
    if (failure) throw BadInput{failure};
    return ffi::Error::Success();
  } catch (const BadInput& error) {
    return ffi::Error::InvalidArgument(std::string("evogym kernel: ") + error.message);
  }

  static XLA_FFI_Error* call(XLA_FFI_CallFrame* frame) {
    // Never freed: XLA may call it until the process ends.
    static const auto* handler = ffi::Ffi::Bind()
                                     .Ctx<ffi::ThreadPool>()
                                     .Attr<int64_t>("substeps")
                                     .template Attr<bool>("uses_euler")
                                     .template Attr<double>("cell_size")
                                     .template Arg<Reals>()  // positions
                                     .template Arg<Reals>()  // velocities
                                     .template Arg<Reals>()  // true velocities
                                     .template Arg<Reals>()  // goals
                                     .template Arg<Reals>()  // external forces
                                     .template Arg<Bools>()  // active
                                     .template Arg<Reals>()  // constants
                                     .template Arg<Ints>()   // counts
                                     .template Arg<Ints>()   // points
                                     .template Arg<Reals>()  // masses
                                     .template Arg<Ints>()   // springs
                                     .template Arg<Reals>()  // spring values
                                     .template Arg<Ints>()   // rigid sides
                                     .template Arg<Ints>()   // cells
                                     .template Arg<Reals>()  // terrain points
                                     .template Arg<Ints>()   // terrain cells
                                     .template Arg<Ints>()   // terrain lookup
                                     .template Ret<Reals>()  // positions
                                     .template Ret<Reals>()  // velocities
                                     .template Ret<Reals>()  // true velocities
                                     .template Ret<Bools>()  // unstable
                                     .template Ret<Bools>()  // non-finite
                                     .template Ret<Reals>()  // sink depth
                                     .template Ret<Bools>()  // touching
                                     .To(step)
                                     .release();
    return handler->Call(frame);
  }
};

}  // namespace
}  // namespace evogym

EVOGYM_EXPORT XLA_FFI_Error* evogym_step_float32(XLA_FFI_CallFrame* frame) {
  return evogym::Handler<xla::ffi::F32>::call(frame);
}

EVOGYM_EXPORT XLA_FFI_Error* evogym_step_float64(XLA_FFI_CallFrame* frame) {
  return evogym::Handler<xla::ffi::F64>::call(frame);
}

EVOGYM_EXPORT void evogym_limit_threads(int64_t threads) { evogym::thread_limit = threads; }

EVOGYM_EXPORT int evogym_step_directly(const evogym::DirectWorld* world) {
  return evogym::step_directly(*world);
}

EVOGYM_EXPORT void evogym_add_callers(int64_t count) { evogym::callers += count; }

// Asked of the portable library, before the AVX2 one is loaded.
EVOGYM_EXPORT bool evogym_processor_has_avx2() {
#if defined(__x86_64__) && defined(__GNUC__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}
