// The arrays of one batch row for float32 arithmetic, as SlotTables in plan.py lays them out.
// Nothing is compacted: a row's index is its slot in the state, and so the same in every world.
#pragma once

#include "tables.h"

namespace evogym {

enum PointKind : int32_t { kAbsentPoint, kFreePoint, kPinnedPoint };

constexpr int32_t kAbsent = -1;

struct SpringEndsRow {
  int32_t a, b;  // a is kAbsent if there is no such spring
};

// Above the four bits of its sides, a static cell's `surface_sides` has four for each corner. Bit k
// of those is set if the point is corner k of a surface cell. They are 0 in all but one of the
// cells that share the point.
inline int32_t cells_at(const TerrainCellRow& cell, int corner) {
  return cell.surface_sides >> (4 + 4 * corner) & 15;
}

// Every point has a mass of 1.
struct SlotTables {
  const float* constants;
  Table<const int32_t> points;  // a PointKind
  Table<const SpringEndsRow> springs;
  Table<const SpringValueRow<float>> spring_values;
  Table<const int32_t> rigid_sides;  // springs in the order of the rigid limit, or kAbsent
  Table<const CellRow> cells;        // one without a surface side takes no part
  Terrain<float> terrain;            // of upright squares
};

}  // namespace evogym
