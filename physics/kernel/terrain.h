// Copies the static cells near the moving ones into the scene, so that the rest of the terrain
// costs nothing and contact needs no second code path.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "boxes.h"
#include "tables.h"

namespace evogym {

class NearbyTerrain {
 public:
  // Replaces the scene's terrain with the static cells within `reach` of the boxes.
  template <typename Real>
  void gather(const Terrain<Real>& terrain, const std::vector<Box>& boxes, double reach,
              Scene& scene) {
    scene.cells.resize(scene.moving_cells);
    scene.corners.resize(scene.moving_points);
    scene.position.resize(scene.moving_points);
    cells_.reset(terrain.cells.size);
    points_.reset(terrain.points.size);

    // The slack covers float32 terrain, whose corners lie a rounding error off the lattice.
    const double margin = reach + 0.01 * terrain.cell_size;
    const double cells_per_unit = 1 / terrain.cell_size;
    for (const Box& box : boxes) {
      const Box near = box.grown(margin);
      const Range columns = range(near.low.x, near.high.x, cells_per_unit, terrain.columns);
      const Range rows = range(near.low.y, near.high.y, cells_per_unit, terrain.rows);
      if (rows.first == rows.end) continue;
      for (int64_t column = columns.first; column < columns.end; ++column) {
        for (int64_t row = rows.first; row < rows.end; ++row) {
          const int32_t cell = terrain.lookup[column * terrain.rows + row];
          if (cell >= 0) add(terrain, cell, scene);
        }
      }
    }
    scene.true_velocity.resize(scene.position.size(), {0, 0});
    scene.held_force.resize(scene.position.size());
    scene.touching.resize(scene.position.size());
  }

 private:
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
    Cell cell{{}, static_cast<unsigned>(row.surface_sides), kStaticObject, false, 0, 0};
    for (int k = 0; k < 4; ++k) {
      const int point = checked_index(row.corners[k], terrain.points.size, "bad terrain corner");
      if (points_.find(point) < 0) {
        const Vec2 position = terrain.points[point].widen();
        if (!std::isfinite(position.x + position.y)) throw BadInput{"terrain is not finite"};
        points_.insert(point, scene.position.size());
        scene.position.push_back(position);
        scene.corners.emplace_back();
      }
      cell.corners[k] = points_.find(point);
    }
    add_cell(scene, cell);
  }

  IndexMap cells_, points_;
};

}  // namespace evogym
