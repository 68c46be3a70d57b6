// From XLA's buffers to a launch. Their shapes are checked, and their contents are never read: they
// may be on a GPU.
#pragma once

#include <cstdint>

#include "cpu/call.h"
#include "cuda/step.h"

namespace evogym::team {

template <ffi::DataType kType>
class Operands : public Call<kType> {
 public:
  using Stored = ffi::NativeType<kType>;
  using Reals = ffi::Buffer<kType>;

  explicit Operands(const Call<kType>& call) : Call<kType>(call) {}

  void describe(ExactLaunch<Stored>& launch) {
    take<Reals>(launch.constants, {kConstantCount});
    take<IntBuffer>(launch.counts, {4});
    take<IntBuffer>(launch.points, {this->slots(), 3});
    take<Reals>(launch.masses, {this->slots(), 2});
    take<IntBuffer>(launch.springs, {kAnySize, 3});
    describe_rest(launch, launch.springs.size);
    lay_out(launch);
  }

  void describe(FastLaunch& launch) {
    take<Reals>(launch.constants, {kConstantCount});
    this->template next<const int32_t, IntBuffer>({});  // the topology, which only lanes need
    take<IntBuffer>(launch.points, {this->slots()});
    take<IntBuffer>(launch.springs, {kAnySize, 2});
    describe_rest(launch, launch.springs.size);
    lay_out(launch);
  }

  // The two results that a call on a GPU has besides.
  void describe_scratch(ffi::RemainingRets results, CommonArrays<Stored>& launch) const {
    using Bytes = ffi::Buffer<ffi::U8>;
    launch.scratch = strided(this->template result<uint8_t, Bytes>(results, 7, {kAnySize}));
    launch.first_step_scratch =
        strided(this->template result<uint8_t, Bytes>(results, 8, {kAnySize}));
  }

 private:
  static constexpr int64_t kMostRows = 1 << 24;  // so that no index overflows, and floats hold one

  void describe_rest(CommonArrays<Stored>& launch, int64_t springs) {
    this->expect_springs(springs);
    take<Reals>(launch.spring_values, {springs, 2});
    take<IntBuffer>(launch.rigid_sides, {kAnySize});
    take<IntBuffer>(launch.cells, {kAnySize, 9});
    take<Reals>(launch.terrain_points, {kAnySize, 2});
    take<IntBuffer>(launch.terrain_cells, {kAnySize, 5});
    const auto lookup = this->template next<const int32_t, IntBuffer>({kAnySize, kAnySize});
    launch.terrain_lookup = strided(lookup);
    launch.terrain_columns = count(lookup.size(0)), launch.terrain_rows = count(lookup.size(1));
    launch.slots = {count(this->slots()), count(springs), count(launch.rigid_sides.size),
                    count(launch.cells.size)};

    if (this->worlds() > INT32_MAX) throw BadInput{"too many worlds"};
    std::fill_n(launch.batch, kMostAxes, 1);
    for_each_axis([&](int axis, int64_t size, int64_t) { launch.batch[axis] = size; });
    launch.positions = strided(this->positions_);
    launch.velocities = strided(this->velocities_);
    launch.true_velocities = strided(this->true_velocities_);
    launch.goals = strided(this->goals_);
    launch.forces = strided(this->forces_);
    launch.active = strided(this->active_);
    launch.new_positions = strided(this->new_positions_);
    launch.new_velocities = strided(this->new_velocities_);
    launch.new_true_velocities = strided(this->new_true_velocities_);
    launch.unstable = strided(this->unstable_);
    launch.non_finite = strided(this->non_finite_);
    launch.sink_depth = strided(this->sink_depth_);
    launch.touching = strided(this->touching_);
  }

  static int32_t count(int64_t rows) { return checked_index(rows, kMostRows, "too large a world"); }

  // Calls visit(axis, its size, how many worlds one step along it passes).
  template <typename Visit>
  void for_each_axis(Visit visit) const {
    int64_t worlds = 1;
    for (int i = this->batch_.size(), axis = 0; i-- > 0; worlds *= this->batch_[i]) {
      if (this->batch_[i] == 1) continue;
      if (axis == kMostAxes)
        throw BadInput{"more than four nested vmaps: merge some of their axes"};
      visit(axis++, this->batch_[i], worlds);
    }
  }

  template <typename Row>
  Strided<Row> strided(const Batched<Row>& array) const {
    const Table<Row> first = array[0];
    Strided<Row> result{first.rows, first.size, {}};
    for_each_axis([&](int axis, int64_t, int64_t worlds) {
      if (first.size > 0) result.strides[axis] = (array[worlds].rows - first.rows) / first.size;
    });
    return result;
  }

  template <typename Buffer, typename Row>
  void take(Strided<Row>& array, std::initializer_list<int64_t> shape) {
    array = strided(this->template next<Row, Buffer>(shape));
  }
};

}  // namespace evogym::team
