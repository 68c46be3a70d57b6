// Copies the static cells near the moving ones into the scene, so that the rest of the terrain
// costs nothing and contact needs no second code path.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "boxes.h"
#include "common/tables.h"

namespace evogym {

class NearbyTerrain {
 public:
  // For a scene that has no terrain yet.
  template <typename Real>
  void reset(const Terrain<Real>& terrain, const Scene& scene) {
    cells_.reset(terrain.cells.size);
    points_.reset(terrain.points.size);
    covered_.assign(scene.moving_cells, kNowhere);
  }

  // Adds the static cells within `reach` of the moving cells' boxes that the scene still lacks.
  template <typename Real>
  void gather(const Terrain<Real>& terrain, const std::vector<Box>& boxes, double reach,
              Scene& scene) {
    // The slack covers float32 terrain, whose corners lie a rounding error off the lattice.
    const double margin = reach + kLeeway + 0.01 * terrain.cell_size;
    const double cells_per_unit = 1 / terrain.cell_size;
    for (int c = 0; c < scene.moving_cells; ++c) {
      if (covered_[c].contains(boxes[c])) continue;
      covered_[c] = boxes[c].grown(kLeeway);
      const Box near = boxes[c].grown(margin);
      const Range columns = range(near.low[kX], near.high[kX], cells_per_unit, terrain.columns);
      const Range rows = range(near.low[kY], near.high[kY], cells_per_unit, terrain.rows);
      if (rows.first == rows.end) continue;
      for (int64_t column = columns.first; column < columns.end; ++column) {
        for (int64_t row = rows.first; row < rows.end; ++row) {
          const int32_t cell = terrain.lookup[column * terrain.rows + row];
          if (cell >= 0) add(terrain, cell, scene);
        }
      }
    }
    scene.true_velocity.resize(scene.position.size());
    scene.held_force.resize(scene.position.size());
    scene.touching.resize(scene.position.size());
  }

 private:
  // World units. How far a cell may move before the terrain round it is looked up again.
  static constexpr double kLeeway = 0.03;

  // From an index in the terrain to one in the scene. Resetting visits only what was set.
  class IndexMap {
   public:
    void reset(int64_t size) {
      for (int key : keys_) values_[key] = -1;
      keys_.clear();
      if (values_.size() < static_cast<size_t>(size)) values_.resize(size, -1);
    }
    int find(int key) const { return values_[key]; }
    void insert(int key, size_t value) {
      keys_.push_back(key);
      values_[key] = static_cast<int>(value);
    }

   private:
    std::vector<int> keys_, values_;
  };

  struct Range {
    int64_t first, end;
  };

  static Range range(double low, double high, double cells_per_unit, int64_t size) {
    auto clamp = [size](double cell) {
      return static_cast<int64_t>(std::clamp(cell, 0.0, static_cast<double>(size)));
    };
    return {clamp(low * cells_per_unit), clamp(high * cells_per_unit + 1)};
  }

  template <typename Real>
  void add(const Terrain<Real>& terrain, int32_t index, Scene& scene) {
    if (cells_.find(checked_index(index, terrain.cells.size, "bad terrain cell")) >= 0) return;
    cells_.insert(index, scene.cells.size());
    const TerrainCellRow& row = terrain.cells[index];
    Cell cell{{}, row.surface_sides & kAllLanes, kStaticObject, false, 0, 0};
    for (int k = 0; k < 4; ++k) {
      const int point = checked_index(row.corners[k], terrain.points.size, "bad terrain corner");
      if (points_.find(point) < 0) {
        const Vec2 position = widen(terrain.points[point]);
        if (!std::isfinite(position[kX] + position[kY])) throw BadInput{"terrain is not finite"};
        points_.insert(point, scene.position.size());
        scene.position.push_back(position);
        scene.corners.emplace_back();
      }
      cell.corners[k] = points_.find(point);
    }
    add_cell(scene, cell);
  }

  IndexMap cells_, points_;
  std::vector<Box> covered_;  // for each moving cell
};

}  // namespace evogym
