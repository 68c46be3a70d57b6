// What the exact and the fast handler have in common: the operands that are not tables, the
// results, and the threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <new>
#include <string>

#include "batch.h"
#include "parallel.h"
#include "xla/ffi/api/ffi.h"

namespace evogym {

namespace ffi = xla::ffi;

using IntBuffer = ffi::Buffer<ffi::S32>;
using BoolBuffer = ffi::Buffer<ffi::PRED>;

inline std::atomic<int64_t> thread_limit{1};
inline std::atomic<int64_t> callers{0};  // how many share those threads

constexpr const char* kBadPlan = "bad shape of a table in the plan";

// One control step of a batch. The operands are the motion, goals, external forces and `active`,
// and then the tables; the results are the motion and the fields of a StepReport.
template <ffi::DataType kType>
class Call {
 public:
  using Real = ffi::NativeType<kType>;
  using Reals = ffi::Buffer<kType>;
  using Row = PairRow<Real>;

  Call(ffi::RemainingArgs operands, ffi::RemainingRets results)
      : operands_(operands),
        // Operands that the batch shares have leading 1s, so only the results tell its shape.
        batch_(unwrap(results.get<BoolBuffer>(3))->dimensions()),
        positions_(next<const Row, Reals>({kAnySize, 2}, "bad shape of positions")),
        velocities_(next<const Row, Reals>({slots(), 2}, kBadState)),
        true_velocities_(next<const Row, Reals>({slots(), 2}, kBadState)),
        goals_(next<const Real, Reals>({kAnySize}, kBadGoals)),
        forces_(next<const Row, Reals>({kAnySize, 2}, kBadForces)),
        active_(next<const bool, BoolBuffer>({}, "bad shape of active")),
        new_positions_(result<Row, Reals>(results, 0, {slots(), 2})),
        new_velocities_(result<Row, Reals>(results, 1, {slots(), 2})),
        new_true_velocities_(result<Row, Reals>(results, 2, {slots(), 2})),
        unstable_(result<bool, BoolBuffer>(results, 3, {})),
        non_finite_(result<bool, BoolBuffer>(results, 4, {})),
        sink_depth_(result<Real, Reals>(results, 5, {})),
        touching_(result<bool, BoolBuffer>(results, 6, {slots()})) {
    if (forces_.size() != 0 && forces_.size() != slots()) throw BadInput{kBadForces};
  }

  // The next operand, with its shape for one world.
  template <typename TableRow, typename Buffer>
  Batched<TableRow> next(std::initializer_list<int64_t> shape, const char* message = kBadPlan) {
    return {unwrap(operands_.get<Buffer>(operands_taken_++)), batch_, shape, message};
  }

  void expect_springs(int64_t count) const {
    if (goals_.size() != count) throw BadInput{kBadGoals};
  }

  int64_t worlds() const {
    int64_t count = 1;
    for (int64_t size : batch_) count *= size;
    return count;
  }
  int64_t slots() const { return positions_.size(); }
  bool is_active(int64_t w) const { return active_[w][0]; }
  Drive<Real> drive(int64_t w) const { return {goals_[w], forces_[w]}; }
  Motion<const Row> before(int64_t w) const {
    return {positions_[w], velocities_[w], true_velocities_[w]};
  }
  Motion<Row> after(int64_t w) const {
    return {new_positions_[w], new_velocities_[w], new_true_velocities_[w]};
  }
  Table<bool> touching(int64_t w) const { return touching_[w]; }

  void record(int64_t w, const Report& report) const {
    unstable_[w][0] = report.unstable;
    non_finite_[w][0] = report.non_finite;
    sink_depth_[w][0] = static_cast<Real>(report.sink_depth);
  }

  void leave_unchanged(int64_t w) const {
    std::copy_n(positions_[w].rows, slots(), new_positions_[w].rows);
    std::copy_n(velocities_[w].rows, slots(), new_velocities_[w].rows);
    std::copy_n(true_velocities_[w].rows, slots(), new_true_velocities_[w].rows);
    std::fill_n(touching_[w].rows, slots(), false);
    record(w, {});
  }

 protected:
  static constexpr const char* kBadState = "the state's arrays differ in shape";
  static constexpr const char* kBadGoals = "bad shape of goals";
  static constexpr const char* kBadForces = "bad shape of forces";

  template <typename Value>
  static Value unwrap(ffi::ErrorOr<Value> value) {
    if (!value.has_value()) throw BadInput{"bad number or type of arrays"};
    return *value;
  }

  template <typename TableRow, typename Buffer>
  Batched<TableRow> result(ffi::RemainingRets results, size_t index,
                           std::initializer_list<int64_t> shape) const {
    return {*unwrap(results.get<Buffer>(index)), batch_, shape, "bad shape of an output"};
  }

  ffi::RemainingArgs operands_;
  size_t operands_taken_ = 0;
  Shape batch_;
  Batched<const Row> positions_, velocities_, true_velocities_;
  Batched<const Real> goals_;
  Batched<const Row> forces_;
  Batched<const bool> active_;
  Batched<Row> new_positions_, new_velocities_, new_true_velocities_;
  Batched<bool> unstable_, non_finite_;
  Batched<Real> sink_depth_;
  Batched<bool> touching_;
};

// Calls work(i) for every i below count, on this caller's share of the threads.
template <typename Work>
void on_all_threads(ffi::ThreadPool& pool, int64_t count, const Work& work) {
  std::atomic<const char*> failure{nullptr};
  parallel_for(pool, thread_limit / std::max<int64_t>(callers, 1), count, [&](int64_t i) {
    try {
      work(i);
    } catch (const BadInput& error) {
      failure = error.message;
    } catch (const std::bad_alloc&) {
      failure = "out of memory";
    }
  });
  if (failure) throw BadInput{failure};
}

// The signature of every handler: what it needs of XLA, the attributes, and the arrays.
template <typename Context>
auto bind_step() {
  return ffi::Ffi::Bind()
      .Ctx<Context>()
      .template Attr<int64_t>("substeps")
      .template Attr<bool>("uses_euler")
      .template Attr<double>("cell_size")
      .RemainingArgs()
      .RemainingRets();
}

template <typename Work>
ffi::Error refusing_bad_input(double cell_size, const Work& work) try {
  if (!(cell_size > 1e-6 && cell_size < 1e6)) throw BadInput{"bad cell size"};
  return work();
} catch (const BadInput& error) {
  return ffi::Error::InvalidArgument(std::string("evogym kernel: ") + error.message);
}

// Has `step` answer a call from XLA.
template <ffi::DataType kType, void (*step)(Call<kType>&, ffi::ThreadPool&, Method, double)>
XLA_FFI_Error* handle(XLA_FFI_CallFrame* frame) {
  const auto answer = [](ffi::ThreadPool pool, int64_t substeps, bool uses_euler, double cell_size,
                         ffi::RemainingArgs operands, ffi::RemainingRets results) {
    return refusing_bad_input(cell_size, [&] {
      Call<kType> call(operands, results);
      step(call, pool, {substeps, uses_euler}, cell_size);
      return ffi::Error::Success();
    });
  };
  // Never freed: XLA may call it until the process ends.
  static const auto* handler = bind_step<ffi::ThreadPool>().To(answer).release();
  return handler->Call(frame);
}

}  // namespace evogym
