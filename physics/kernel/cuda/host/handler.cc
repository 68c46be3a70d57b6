// The entry points of the team kernel: on a GPU, on the CPU, and straight from Python.

#include "cpu/direct.h"
#include "cpu/exporting.h"
#include "launching.h"
#include "turns.h"

namespace evogym::team {
namespace {

template <ffi::DataType kType, typename Launch>
void step_on_cpu(Call<kType>& call, ffi::ThreadPool& pool, Method method, double cell_size) {
  if (call.worlds() == 0) return;
  Launch launch{};
  launch.method = method, launch.cell_size = cell_size;
  Operands<kType>(call).describe(launch);
  on_all_threads(pool, call.worlds(), [&](int64_t world) { step_in_turns(launch, world); });
}

template <typename Row>
Strided<Row> alone(Table<Row> table) {
  return {table.rows, table.size, {}};
}

template <typename Row>
Strided<Row> alone(Row* row) {
  return {row, 1, {}};
}

// For direct.h.
struct DirectStepper {
  using Row = PairRow<double>;

  Report step(const Tables<double>& tables, const Motion<const Row>& before,
              const Drive<double>& drive, Method method, const Motion<Row>& after,
              Table<bool> touching) const {
    static constexpr bool kIsActive = true;
    const Terrain<double>& terrain = tables.terrain;
    Report report;
    ExactLaunch<double> launch{};
    std::fill_n(launch.batch, kMostAxes, 1);
    launch.slots = {int32_t(before.positions.size), int32_t(drive.goals.size),
                    int32_t(tables.rigid_sides.size), int32_t(tables.cells.size)};
    launch.method = method;
    launch.positions = alone(before.positions), launch.new_positions = alone(after.positions);
    launch.velocities = alone(before.velocities), launch.new_velocities = alone(after.velocities);
    launch.true_velocities = alone(before.true_velocities);
    launch.new_true_velocities = alone(after.true_velocities);
    launch.forces = alone(drive.forces), launch.goals = alone(drive.goals);
    launch.active = alone(&kIsActive), launch.touching = alone(touching);
    launch.constants = alone(tables.constants), launch.counts = alone(&tables.counts);
    launch.points = alone(tables.points), launch.masses = alone(tables.masses);
    launch.springs = alone(tables.springs), launch.spring_values = alone(tables.spring_values);
    launch.rigid_sides = alone(tables.rigid_sides), launch.cells = alone(tables.cells);
    launch.terrain_points = alone(terrain.points), launch.terrain_cells = alone(terrain.cells);
    launch.terrain_lookup = alone(terrain.lookup), launch.cell_size = terrain.cell_size;
    launch.terrain_columns = terrain.columns, launch.terrain_rows = terrain.rows;
    launch.unstable = alone(&report.unstable), launch.non_finite = alone(&report.non_finite);
    launch.sink_depth = alone(&report.sink_depth);
    lay_out(launch);
    step_in_turns(launch, 0);
    return report;
  }
};

}  // namespace
}  // namespace evogym::team

using namespace evogym::team;
namespace ffi = xla::ffi;

#define EVOGYM_ENTRY_POINTS(precision, kType, Launch)                                \
  EVOGYM_EXPORT XLA_FFI_Error* evogym_step_##precision(XLA_FFI_CallFrame* frame) {   \
    return evogym::handle<kType, step_on_cpu<kType, Launch>>(frame);                 \
  }                                                                                  \
  EVOGYM_EXPORT XLA_FFI_Error* evogym_launch_##precision(XLA_FFI_CallFrame* frame) { \
    return handle_on_gpu<kType, Launch>(frame);                                      \
  }                                                                                  \
  EVOGYM_EXPORT void evogym_use_##precision(const LoadedKernels* kernels) {          \
    loaded_kernels<Launch> = kernels;                                                \
  }

EVOGYM_ENTRY_POINTS(float32, ffi::F32, ExactLaunch<float>)
EVOGYM_ENTRY_POINTS(float64, ffi::F64, ExactLaunch<double>)
EVOGYM_ENTRY_POINTS(fast, ffi::F32, FastLaunch)

EVOGYM_EXPORT int evogym_step_directly(const evogym::DirectWorld* world) {
  return evogym::step_directly<DirectStepper>(*world);
}

// What a world with tables of that many rows needs: threads, and bytes in float32 and in float64.
EVOGYM_EXPORT void evogym_needs(const evogym::Counts* slots, int64_t needs[3]) {
  needs[0] = threads_for(*slots);
  needs[1] = layout_for<float>(*slots).end, needs[2] = layout_for<double>(*slots).end;
}

EVOGYM_EXPORT void evogym_shuffle_threads(uint32_t seed) { shuffling_seed = seed; }

EVOGYM_EXPORT void evogym_limit_threads(int64_t threads) { evogym::thread_limit = threads; }
