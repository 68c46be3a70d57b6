// The arrays of one batch row for float32 arithmetic, as SlotTables in plan.py lays them out.
// Nothing is compacted: a row's index is its slot in the state, and so the same in every world.
#pragma once

#include <cstdint>

#include "tables.h"

namespace evogym {

enum PointKind : int32_t { kAbsentPoint, kFreePoint, kPinnedPoint };

constexpr int32_t kAbsent = -1;

struct SpringEndsRow {
  int32_t a, b;  // a is kAbsent if there is no such spring
};

// Static cells are upright squares.
struct StaticBoxRow {
  PairRow<float> low, high;
};

// Bits 0 to 3: the cell's surface sides. Then four bits for each corner: bit k is set if that point
// is corner k of a surface cell. They are 0 in all but one of the cells that share the point.
struct StaticBitsRow {
  int32_t bits;
  int32_t surface_sides() const { return bits & 15; }
  int32_t cells_at(int corner) const { return bits >> (4 + 4 * corner) & 15; }
};

struct StaticSlots {
  Table<const StaticBoxRow> boxes;
  Table<const StaticBitsRow> bits;
  const int32_t* lookup;  // (columns, rows): the cell at each place, or kAbsent
  int64_t columns, rows;
};

// Every point has a mass of 1.
struct SlotTables {
  const float* constants;
  Table<const int32_t> points;  // a PointKind
  Table<const SpringEndsRow> springs;
  Table<const SpringValueRow<float>> spring_values;
  Table<const int32_t> rigid_sides;  // springs in the order of the rigid limit, or kAbsent
  Table<const CellRow> cells;        // one without a surface side takes no part
  StaticSlots terrain;
};

}  // namespace evogym
