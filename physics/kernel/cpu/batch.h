// XLA's buffers as batches of tables, with their shapes checked.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "common/tables.h"
#include "xla/ffi/api/ffi.h"

namespace evogym {

using Shape = xla::ffi::Span<const int64_t>;

constexpr int64_t kAnySize = -1;

// One operand. Under vmap each of its leading axes has the batch's size, or size 1 if shared.
template <typename Row>
class Batched {
 public:
  // `expected` is the shape for one world; kAnySize accepts any size on that axis.
  template <typename Buffer>
  Batched(const Buffer& buffer, Shape batch, std::initializer_list<int64_t> expected,
          const char* message)
      : rows_(reinterpret_cast<Row*>(buffer.typed_data())),
        shape_(buffer.dimensions()),
        batch_(batch) {
    if (shape_.size() != batch.size() + expected.size()) throw BadInput{message};
    size_t axis = 0;
    for (; axis < batch.size(); ++axis) {
      if (shape_[axis] != 1 && shape_[axis] != batch[axis]) throw BadInput{message};
    }
    int64_t bytes = sizeof(*buffer.typed_data());
    for (int64_t size : expected) {
      if (size != kAnySize && size != shape_[axis]) throw BadInput{message};
      bytes *= shape_[axis++];
    }
    rows_per_world_ = bytes / sizeof(Row);
  }

  int64_t size(size_t axis = 0) const { return shape_[batch_.size() + axis]; }

  Table<Row> operator[](int64_t world) const {
    int64_t offset = 0, stride = rows_per_world_;
    for (size_t axis = batch_.size(); axis-- > 0; world /= batch_[axis]) {
      if (shape_[axis] == 1) continue;
      offset += world % batch_[axis] * stride;
      stride *= shape_[axis];
    }
    return {rows_ + offset, rows_per_world_};
  }

 private:
  Row* rows_;
  Shape shape_, batch_;
  int64_t rows_per_world_;
};

}  // namespace evogym
