// The static cells and corners near one object. Each lane has its own, wherever its robot has got.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "boxes.h"
#include "loading.h"

namespace evogym::fast {

struct StaticCell {
  Box box;
  Lanes sides;  // a whole number: bit k for a surface side k

  static StaticCell none() { return {Box::nowhere(), 0.f}; }
  EVOGYM_INLINE friend StaticCell select(Mask truth, const StaticCell& a, const StaticCell& b) {
    return {select(truth, a.box, b.box), select(truth, a.sides, b.sides)};
  }
};

struct StaticCorner {
  Vector position;
  Lanes cells;  // a whole number: bit k if it is corner k of a surface cell

  static StaticCorner none() {
    const Lanes nowhere = std::numeric_limits<float>::quiet_NaN();  // fails every test
    return {{nowhere, nowhere}, 0.f};
  }
  EVOGYM_INLINE friend StaticCorner select(Mask truth, const StaticCorner& a,
                                           const StaticCorner& b) {
    return {select(truth, a.position, b.position), select(truth, a.cells, b.cells)};
  }
};

// A lane's entries keep the order of its terrain's lookup, whatever the region.
class NearbyTerrain {
 public:
  std::vector<StaticCell> cells;
  std::vector<StaticCorner> corners;

  void gather(const Jobs& jobs, const Group& group, const Box& region) {
    cells.clear();
    corners.clear();
    const Terrain<float>& sizes = jobs[0]->tables.terrain;
    const Lanes cells_per_unit = 1 / group.cell_size;
    const auto place = [&](Lanes x, Lanes origin, float slack, int64_t size) {
      const Lanes clamped = min(max((x + origin) * cells_per_unit + slack, 0.f), float(size));
      return __builtin_convertvector(clamped.floats, Words);
    };
    // The slack covers corners that lie a rounding error off the lattice.
    const Words left = place(region.low.x, group.origin.x, -0.01f, sizes.columns);
    const Words right = place(region.high.x, group.origin.x, 1.01f, sizes.columns);
    const Words bottom = place(region.low.y, group.origin.y, -0.01f, sizes.rows);
    const Words top = place(region.high.y, group.origin.y, 1.01f, sizes.rows);
    for (int lane = 0; lane < kLanes; ++lane) {
      if (bottom[lane] >= top[lane]) continue;
      const Terrain<float>& terrain = jobs[lane]->tables.terrain;
      size_t cell_count = 0, corner_count = 0;
      const float low_x = region.low.x[lane], high_x = region.high.x[lane];
      const float low_y = region.low.y[lane], high_y = region.high.y[lane];
      for (int64_t column = left[lane]; column < right[lane]; ++column) {
        for (int64_t height = bottom[lane]; height < top[lane]; ++height) {
          const int32_t index = terrain.lookup[column * terrain.rows + height];
          if (index < 0) continue;
          const TerrainCellRow& row =
              terrain.cells[checked_index(index, terrain.cells.size, "bad terrain cell")];
          const auto corner_of = [&](int k) {
            return terrain
                .points[checked_index(row.corners[k], terrain.points.size, "bad terrain corner")];
          };
          const PairRow<float> low = corner_of(0), high = corner_of(2);
          const float xs[2] = {low.x - group.origin.x[lane], high.x - group.origin.x[lane]};
          const float ys[2] = {low.y - group.origin.y[lane], high.y - group.origin.y[lane]};
          StaticCell& cell = entry(cells, cell_count++);
          set(cell.box.low, lane, xs[0], ys[0]);
          set(cell.box.high, lane, xs[1], ys[1]);
          set_bits(cell.sides, lane, row.surface_sides & 15);
#pragma GCC unroll 4
          for (int k = 0; k < 4; ++k) {
            const float x = xs[k == 1 || k == 2], y = ys[k / 2];
            if (!cells_at(row, k) || y < low_y || y > high_y || x < low_x || x > high_x) continue;
            StaticCorner& corner = entry(corners, corner_count++);
            set(corner.position, lane, x, y);
            set_bits(corner.cells, lane, cells_at(row, k));
          }
        }
      }
    }
  }

 private:
  template <typename Entry>
  static EVOGYM_INLINE Entry& entry(std::vector<Entry>& entries, size_t index) {
    if (index == entries.size()) entries.push_back(Entry::none());
    return entries[index];
  }
  static EVOGYM_INLINE void set(Vector& vector, int lane, float x, float y) {
    vector.x.floats[lane] = x, vector.y.floats[lane] = y;
  }
  static EVOGYM_INLINE void set_bits(Lanes& lanes, int lane, int32_t bits) {
    lanes.floats[lane] = bits;
  }
};

EVOGYM_INLINE Mask has_bit(Lanes whole_numbers, int bit) {
  return has_bit(__builtin_convertvector(whole_numbers.floats, Words), bit);
}

}  // namespace evogym::fast
