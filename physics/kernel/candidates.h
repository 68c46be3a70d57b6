// What may touch what. A search lists everything within kReach, and its lists hold until points
// have closed in by that much, so no contact is ever missed. The lists grow as needed.
#pragma once

#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

#include "boxes.h"
#include "terrain.h"

namespace evogym {

// World units. Longer means fewer searches but longer lists; results do not depend on it.
constexpr double kReach = 0.03;

// Beyond these a world has blown up, and searching it could take for ever. As in constants.py.
constexpr double kLargestCoordinate = 1e6;
constexpr double kLargestCell = 10;

struct CornerAndCell {
  int point, cell;
};

inline bool has_blown_up(const Scene& scene) {
  bool is_sane = true;
  for (int p = 0; p < scene.moving_points; ++p) {
    is_sane &= (std::abs(scene.position[p].x) < kLargestCoordinate) &
               (std::abs(scene.position[p].y) < kLargestCoordinate);
  }
  return !is_sane;
}

class Candidates {
 public:
  std::vector<CornerAndCell> contacts;
  std::vector<std::pair<int, int>> folds;  // robot cells that are near, but far apart in the body

  // No two points have closed in by more than the range of all displacements, terrain's being 0.
  bool still_hold(const Scene& scene) const {
    Vec4 least = 0.0, most = 0.0;
    for (int p = 0; p < scene.moving_points; p += 2) {
      const Vec4 moved = Vec4::load(&scene.position[p]) - Vec4::load(&searched_at_[p]);
      least = min(least, moved);
      most = max(most, moved);
    }
    const Vec4 range = max(most, highs(most, most)) - min(least, highs(least, least));
    return less(range, kReach) == kAllLanes;
  }

  // Returns false if the world has blown up.
  template <typename Real>
  bool search(const Terrain<Real>& terrain, Scene& scene) {
    if (has_blown_up(scene)) return false;
    searched_at_.assign(scene.position.begin(), scene.position.begin() + scene.moving_points);
    boxes_.clear();
    for (int c = 0; c < scene.moving_cells; ++c) {
      boxes_.push_back(box_of(scene.cells[c], scene.position.data()));
      const Vec2 size = boxes_.back().high - boxes_.back().low;
      if (std::max(size.x, size.y) > kLargestCell) return false;
    }
    moving_tree_.build(boxes_);
    find_folds(scene);

    nearby_terrain_.gather(terrain, boxes_, kReach, scene);
    boxes_.clear();
    for (size_t c = scene.moving_cells; c < scene.cells.size(); ++c) {
      boxes_.push_back(box_of(scene.cells[c], scene.position.data()));
    }
    terrain_tree_.build(boxes_);
    find_contacts(scene);
    return true;
  }

 private:
  void find_folds(const Scene& scene) {
    folds.clear();
    for (int i = 0; i < scene.moving_cells; ++i) {
      const Cell& cell = scene.cells[i];
      if (!cell.is_robot) continue;
      moving_tree_.for_each_touching(boxes_[i].grown(kReach), [&](int j) {
        const Cell& other = scene.cells[j];
        const bool is_far = (std::abs(int64_t{cell.row} - other.row) > 1) |
                            (std::abs(int64_t{cell.column} - other.column) > 1);
        if (is_far & other.is_robot & (j > i)) folds.emplace_back(i, j);
      });
    }
  }

  void find_contacts(const Scene& scene) {
    contacts.clear();
    for (int p = 0; p < static_cast<int>(scene.corners.size()); ++p) {
      if (scene.corners[p].cell_count == 0) continue;
      const Box near = Box{scene.position[p], scene.position[p]}.grown(kReach);
      moving_tree_.for_each_touching(near, [&](int c) {
        const std::array<int, 4>& own = scene.cells[c].corners;
        if ((own[0] != p) & (own[1] != p) & (own[2] != p) & (own[3] != p)) {
          contacts.push_back({p, c});
        }
      });
      if (p >= scene.moving_points) continue;
      terrain_tree_.for_each_touching(
          near, [&](int c) { contacts.push_back({p, scene.moving_cells + c}); });
    }
  }

  std::vector<Vec2> searched_at_;
  std::vector<Box> boxes_;
  BoxTree moving_tree_, terrain_tree_;
  NearbyTerrain nearby_terrain_;
};

}  // namespace evogym
