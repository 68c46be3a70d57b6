// What one launch is given: where each world of a batch has its arrays. The host fills this in and
// the device reads it, so it holds only addresses and numbers.
#pragma once

#include "common/slots.h"
#include "common/tables.h"

namespace evogym::team {

constexpr int kWarp = 32;
constexpr int kMostThreads = 512;

// Each vmap gives the batch an axis. Those of size 1 do not count.
constexpr int kMostAxes = 4;

struct Place {
  uint32_t along[kMostAxes];
};

// One array. Along an axis on which all worlds share it, the stride is 0.
template <typename Row>
struct Strided {
  Row* rows;
  int64_t size;                 // rows of one world
  uint32_t strides[kMostAxes];  // in worlds

  EVOGYM_INLINE Table<Row> operator[](const Place& place) const {
    uint32_t world = 0;
    for (int axis = 0; axis < kMostAxes; ++axis) world += place.along[axis] * strides[axis];
    return {rows + world * size, size};
  }
};

// A world's working memory: where each array of memory.h begins, in bytes from the header.
struct Layout {
  int64_t points, links, inverse_squares, cells, run_boxes, spans, rigid_links, level_ends;
  int64_t candidates, end;
};

template <typename Stored>
struct CommonArrays {
  using Row = PairRow<Stored>;

  uint32_t batch[kMostAxes];  // the innermost axis first
  Counts slots;               // how many rows the tables have, in use or not
  Method method;

  Strided<const Row> positions, velocities, true_velocities, forces;
  Strided<const Stored> goals;
  Strided<const bool> active;

  Strided<const Stored> constants;
  Strided<const SpringValueRow<Stored>> spring_values;
  Strided<const int32_t> rigid_sides;
  Strided<const CellRow> cells;
  Strided<const Row> terrain_points;
  Strided<const TerrainCellRow> terrain_cells;
  Strided<const int32_t> terrain_lookup;
  int64_t terrain_columns, terrain_rows;
  double cell_size;

  Strided<Row> new_positions, new_velocities, new_true_velocities;
  Strided<bool> unstable, non_finite, touching;
  Strided<Stored> sink_depth;

  // Working memory: for a world that is too large for shared memory, and for the first step of a
  // fast episode, which is in float64 and would halve the worlds that shared memory holds.
  Strided<uint8_t> scratch, first_step_scratch;
  Layout layout, first_step_layout;  // the second is empty unless the launch is fast

  EVOGYM_INLINE Place place_of(uint32_t world) const {
    Place place;
    for (int axis = 0; axis < kMostAxes; world /= batch[axis++]) {
      place.along[axis] = world % batch[axis];
    }
    return place;
  }
};

// With the tables of tables.h. The arithmetic is in float64.
template <typename Stored>
struct ExactLaunch : CommonArrays<Stored> {
  Strided<const Counts> counts;
  Strided<const PointRow> points;
  Strided<const PairRow<Stored>> masses;
  Strided<const SpringRow> springs;
};

// With the tables of slots.h. The arithmetic is in float32.
struct FastLaunch : CommonArrays<float> {
  Strided<const int32_t> points;
  Strided<const SpringEndsRow> springs;
};

// A thread for each point, in whole warps. No result depends on it.
inline int threads_for(const Counts& slots) {
  const int warps = (slots.points - 1) / kWarp + 1;
  return warps < kMostThreads / kWarp ? warps * kWarp : kMostThreads;
}

}  // namespace evogym::team
