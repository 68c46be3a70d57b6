// What may touch what. A search lists everything within kReach, and its lists hold until points
// have closed in by that much, so no contact is ever missed. The lists grow as needed.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <numeric>
#include <utility>
#include <vector>

#include "boxes.h"
#include "terrain.h"

namespace evogym {

// World units. Longer means fewer searches but longer lists; the physics does not depend on it.
constexpr double kReach = 0.02;

struct CornerAndCell {
  int point, cell;
};

inline bool has_blown_up(const Scene& scene) {
  const Vec2 largest{kLargestCoordinate, kLargestCoordinate};
  LaneMask is_sane = 0b11;
  for (int p = 0; p < scene.moving_points; ++p) {
    is_sane &= less(max(scene.position[p], -scene.position[p]), largest);
  }
  return is_sane != 0b11;
}

class Candidates {
 public:
  std::vector<CornerAndCell> contacts;
  std::vector<std::pair<int, int>> folds;  // robot cells that are near, but far apart in the body
  bool is_near_floor = false;              // whether any live point is

  // Before the first search of a newly loaded scene.
  template <typename Real>
  void reset(const Terrain<Real>& terrain, const Scene& scene) {
    nearby_terrain_.reset(terrain, scene);
    moving_cells_.assign(scene, 0, scene.moving_cells);
    terrain_cells_.assign(scene, 0, 0);
    boxes_.resize(scene.moving_cells);
    surface_points_.clear();
    for (int p = 0; p < scene.moving_points; ++p) {
      if (scene.corners[p].cell_count > 0) surface_points_.push_back(p);
    }
    terrain_points_.clear();
  }

  // No two points have closed in by more than the range of all displacements, terrain's being 0.
  bool still_hold(const Scene& scene) const {
    Vec4 least = 0.0, most = 0.0;
    for (int p = 0; p < scene.live_points; p += 2) {
      const Vec4 moved = Vec4::load(&scene.position[p]) - Vec4::load(&searched_at_[p]);
      least = min(least, moved);
      most = max(most, moved);
    }
    const Vec4 range = max(most, swap_halves(most)) - min(least, swap_halves(least));
    return less(range, kReach) == kAllLanes;
  }

  // Returns false if the world has blown up.
  template <typename Real>
  bool search(const Terrain<Real>& terrain, Scene& scene) {
    if (has_blown_up(scene)) return false;
    searched_at_.assign(scene.position.begin(), scene.position.begin() + scene.live_points);
    Vec2 lowest{kInfinity, kInfinity}, largest{};
    for (Vec2 position : searched_at_) lowest = min(lowest, position);
    is_near_floor = lowest[kY] < kReach;
    for (int c = 0; c < scene.moving_cells; ++c) {
      boxes_[c] = box_of(scene.cells[c], scene.position.data());
      largest = max(largest, boxes_[c].high - boxes_[c].low);
    }
    if (std::max(largest[kX], largest[kY]) > kLargestCell) return false;
    moving_cells_.set_boxes(boxes_, kReach);
    nearby_terrain_.gather(terrain, boxes_, kReach, scene);
    if (boxes_.size() < scene.cells.size()) take_in_new_terrain(scene);

    contacts.clear();
    find_contacts(surface_points_, {&moving_cells_, &terrain_cells_}, scene);
    find_contacts(terrain_points_, {&moving_cells_}, scene);
    find_folds(scene);
    return true;
  }

 private:
  using Group = CellGroups::Group;

  // Queries go in batches of kBatch. Their hits in one group are bits, a row of lanes for each.
  static constexpr int kBatch = 8;
  using Hits = uint64_t;

  template <typename Visit>
  static void for_each_hit(Hits hits, Visit&& visit) {
    for (; hits; hits &= hits - 1) {
      const unsigned bit = first_lane(hits);
      visit(bit / kSearchLanes, bit % kSearchLanes);
    }
  }

  void take_in_new_terrain(const Scene& scene) {
    for (size_t c = boxes_.size(); c < scene.cells.size(); ++c) {
      boxes_.push_back(box_of(scene.cells[c], scene.position.data()));
    }
    terrain_cells_.assign(scene, scene.moving_cells, static_cast<int>(scene.cells.size()));
    terrain_cells_.set_boxes(boxes_, kReach);
    terrain_points_.resize(scene.position.size() - scene.moving_points);
    std::iota(terrain_points_.begin(), terrain_points_.end(), scene.moving_points);
  }

  void find_contacts(const std::vector<int>& points, std::initializer_list<const CellGroups*> lists,
                     const Scene& scene) {
    for (size_t first = 0; first < points.size(); first += kBatch) {
      const int* const batch = &points[first];
      const int count = static_cast<int>(std::min<size_t>(kBatch, points.size() - first));
      float x[kBatch], y[kBatch];
      Box bound = kNowhere;
      for (int i = 0; i < count; ++i) {
        const Vec2 position = scene.position[batch[i]];
        x[i] = position[kX], y[i] = position[kY];
        bound = bound.joined({position, position});
      }
      for (const CellGroups* cells : lists) {
        cells->for_each_near(bound, [&](const Group& group) {
          Hits hits = 0;
          for (int i = 0; i < count; ++i) {
            const Ints* const corners = group.corners;
            const int p = batch[i];
            const Ints is_own =
                (corners[0] == p) | (corners[1] == p) | (corners[2] == p) | (corners[3] == p);
            hits |= Hits{true_lanes(group.boxes.touch({x[i], y[i]}) & ~is_own)} << kSearchLanes * i;
          }
          for_each_hit(hits, [&](int i, int lane) {
            contacts.push_back({batch[i], group.first_cell + lane});
          });
        });
      }
    }
  }

  void find_folds(const Scene& scene) {
    folds.clear();
    for (int c = 0; c < scene.moving_cells; ++c) {
      const Cell& cell = scene.cells[c];
      if (!cell.is_robot) continue;
      const RoundedBox box = boxes_[c];
      const float row = cell.row, column = cell.column;
      moving_cells_.for_each_near(box, [&](const Group& group) {
        const Floats rows = group.row - row, columns = group.column - column;
        const Ints is_far = rows * rows + columns * columns > 2;
        for_each_hit(true_lanes(group.boxes.touch(box) & is_far & group.is_robot),
                     [&](int, int lane) {
                       if (group.first_cell + lane > c)
                         folds.emplace_back(c, group.first_cell + lane);
                     });
      });
    }
  }

  std::vector<Vec2> searched_at_;
  std::vector<Box> boxes_;  // of the scene's cells
  std::vector<int> surface_points_, terrain_points_;
  CellGroups moving_cells_, terrain_cells_;
  NearbyTerrain nearby_terrain_;
};

}  // namespace evogym
