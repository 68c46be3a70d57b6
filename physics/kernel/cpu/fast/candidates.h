// What may touch what. A search lists everything within kReach, and its lists hold until points
// have closed in by that much in some lane, so no contact is ever missed. A lane's candidates
// always come in the same order, so it does not matter to it when a search is made.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "boxes.h"
#include "hits.h"
#include "terrain.h"

namespace evogym::fast {

// World units. Longer means fewer searches but longer lists; the physics does not depend on it.
constexpr float kReach = 0.02f;

inline Mask has_blown_up(const Group& group) {
  const Lanes largest = static_cast<float>(kLargestCoordinate);
  Mask is_sane = !Mask{};
  for (const Point& point : group.points) {
    const Vector position = point.position + group.origin;
    is_sane &= (abs(position.x) < largest) & (abs(position.y) < largest);
  }
  return !is_sane;
}

class Candidates {
 public:
  // A moving cell, and where its entries end in the two lists of what may lie in it.
  struct Host {
    const Cell* cell;
    int guests_end, static_guests_end;
  };
  struct Guest {
    const SurfacePoint* corner;
    Mask lanes;
  };
  struct StaticGuest {
    StaticCorner entry;
    Mask lanes;
  };
  // A static cell, another in each lane, in which a moving point may lie.
  struct StaticHost {
    StaticCell entry;
    Mask lanes;
    const SurfacePoint* guest;
  };
  // Robot cells that are near, but far apart in the body.
  struct Fold {
    const Cell *first, *second;
    Mask lanes;
  };

  std::vector<Host> hosts;
  std::vector<Guest> guests;
  std::vector<StaticGuest> static_guests;
  std::vector<StaticHost> static_hosts;
  std::vector<Fold> folds;  // only of lanes that have enough of them to be unstable

  // Before the first search of a newly loaded group.
  void reset(const Group& group) {
    cut_into_runs(group.cells, cell_runs_);
    cut_into_runs(group.surface_points, point_runs_);
    boxes_.resize(group.cells.size());
    searched_at_.resize(group.surface_points.size());
  }

  // No two points have closed in by more than the range of all displacements, terrain's being 0.
  bool still_hold(const Group& group) const {
    Box moves{{0.f, 0.f}, {0.f, 0.f}};
    for (size_t i = 0; i < searched_at_.size(); ++i) {
      const Vector moved = group.surface_points[i].point->position - searched_at_[i];
      moves.join({moved, moved});
    }
    const Vector range = moves.high - moves.low;
    return !any((max(range.x, range.y) > 0.99f * kReach) & !group.has_blown_up);  // less rounding
  }

  // Lanes that have blown up are marked and left out.
  __attribute__((noinline)) void search(const Jobs& jobs, Group& group) {
    measure(group);
    hosts.clear();
    guests.clear();
    static_guests.clear();
    static_hosts.clear();
    for (size_t r = 0; r < cell_runs_.size(); ++r) {
      if (r == 0 || cell_runs_[r].object != cell_runs_[r - 1].object) {
        meet_terrain(cell_runs_[r].object, jobs, group);
      }
      find_guests(cell_runs_[r], group);
    }
    find_folds(group);
  }

 private:
  // Neighbours in a list of cells or points, and so in space: they come row by row.
  struct Run {
    Box box;
    int first, end, object;
  };
  static constexpr int kLongestRun = 8;

  template <typename Member>
  static void cut_into_runs(const std::vector<Member>& members, std::vector<Run>& runs) {
    runs.clear();
    for (int i = 0; i < static_cast<int>(members.size()); ++i) {
      if (i == 0 || runs.back().object != members[i].object ||
          i == runs.back().first + kLongestRun) {
        runs.push_back({Box::nowhere(), i, i, members[i].object});
      }
      ++runs.back().end;
    }
  }

  void measure(Group& group) {
    group.has_blown_up |= has_blown_up(group);
    for (size_t c = 0; c < boxes_.size(); ++c) {
      const Box box = box_of(group.cells[c]);
      const Vector size = box.high - box.low;
      group.has_blown_up |= group.cells[c].lanes & (max(size.x, size.y) > float(kLargestCell));
      boxes_[c] = box.grown(kReach);
    }
    const Mask is_sound = !group.has_blown_up;
    for (Run& run : cell_runs_) {
      Box bound = Box::nowhere();
      for (int c = run.first; c < run.end; ++c) {
        boxes_[c] = select(group.cells[c].lanes & is_sound, boxes_[c], Box::nowhere());
        bound.join(boxes_[c]);
      }
      run.box = bound;
    }
    // NaN where a lane has no such point: it fails every test, and `join` passes over it.
    const Vector nowhere = StaticCorner::none().position;
    for (Run& run : point_runs_) {
      Box bound = Box::nowhere();
      for (int i = run.first; i < run.end; ++i) {
        const SurfacePoint& corner = group.surface_points[i];
        searched_at_[i] = select(corner.lanes & is_sound, corner.point->position, nowhere);
        bound.join({searched_at_[i], searched_at_[i]});
      }
      run.box = bound;
    }
  }

  // Puts each lane's entry into its first free row from `first` on, so that lanes share rows.
  template <typename Row, typename Entry>
  static EVOGYM_INLINE void pack(std::vector<Row>& rows, size_t first, const Entry& entry,
                                 Mask lanes) {
    for (size_t r = first; any(lanes); ++r) {
      if (r == rows.size()) rows.emplace_back().entry = Entry::none();
      const Mask fits = lanes & !rows[r].lanes;
      rows[r].entry = select(fits, entry, rows[r].entry);
      rows[r].lanes |= fits;
      lanes &= !fits;
    }
  }

  // Gathers the terrain near an object, and lists the static cells in which its points may lie.
  void meet_terrain(int object, const Jobs& jobs, const Group& group) {
    Box region = Box::nowhere();
    for (const Run& run : cell_runs_) {
      if (run.object == object) region.join(run.box);
    }
    terrain_.gather(jobs, group, region);
    const std::vector<StaticCell>& cells = terrain_.cells;
    for (const Run& run : point_runs_) {
      if (run.object != object) continue;
      Box near_run = run.box.grown(kReach);
      list_where(cells, near_cells_, [&](auto& cell) { return cell.box.touches(near_run); });
      for (int i = run.first; i < run.end && !near_cells_.empty(); ++i) {
        Box near = Box{searched_at_[i], searched_at_[i]}.grown(kReach);
        const size_t first = static_hosts.size();
        for_each_hit(
            0, near_cells_.size(), [&](int n) { return near_cells_[n]->box.touches(near); },
            [&](int n, Mask lanes) { pack(static_hosts, first, *near_cells_[n], lanes); });
        for (size_t h = first; h < static_hosts.size(); ++h) {
          static_hosts[h].guest = &group.surface_points[i];
        }
      }
    }
  }

  void find_guests(const Run& run, const Group& group) {
    list_where(point_runs_, near_runs_, [&](auto& points) { return run.box.touches(points.box); });
    list_where(terrain_.corners, near_corners_,
               [&](auto& corner) { return run.box.holds(corner.position); });
    for (int c = run.first; c < run.end; ++c) {
      const Cell& cell = group.cells[c];
      Box box = boxes_[c];
      const size_t first_guest = guests.size(), first_static = static_guests.size();
      const auto search_run = [&](int n, Mask) {
        const int first = near_runs_[n]->first;
        uint32_t hits =
            hits_in(first, near_runs_[n]->end, [&](int i) { return box.holds(searched_at_[i]); });
        for (int own : cell.surface_points)
          hits &= ~(unsigned(own - first) < kLongestRun ? 1u << (own - first) : 0);
        for (; hits; hits &= hits - 1) {
          const int i = first + __builtin_ctz(hits);
          guests.push_back({&group.surface_points[i], box.holds(searched_at_[i])});
        }
      };
      for_each_hit(
          0, near_runs_.size(), [&](int n) { return box.touches(near_runs_[n]->box); }, search_run);
      for_each_hit(
          0, near_corners_.size(), [&](int n) { return box.holds(near_corners_[n]->position); },
          [&](int n, Mask lanes) { pack(static_guests, first_static, *near_corners_[n], lanes); });
      if (guests.size() > first_guest || static_guests.size() > first_static) {
        hosts.push_back({&cell, int(guests.size()), int(static_guests.size())});
      }
    }
  }

  void find_folds(const Group& group) {
    folds.clear();
    Lanes ordered_pairs = 0.f;
    int runs_begun = 0;
    for (int c = 0; c < static_cast<int>(boxes_.size()); ++c) {
      const Cell& cell = group.cells[c];
      if (!cell.is_robot) continue;
      Box box = select(cell.lanes, box_of(cell), Box::nowhere());
      const auto overlap = [&](int o) {
        const Cell& other = group.cells[o];
        const bool is_far = (std::abs(int64_t{cell.row} - other.row) > 1) |
                            (std::abs(int64_t{cell.column} - other.column) > 1);
        return box.touches(boxes_[o]).only_if(is_far & other.is_robot);
      };
      const auto add = [&](int o, Mask lanes) {
        folds.push_back({&cell, &group.cells[o], lanes});
        ordered_pairs = select(lanes, ordered_pairs + 2.f, ordered_pairs);
      };
      while (runs_begun < int(cell_runs_.size()) && cell_runs_[runs_begun].first < c) ++runs_begun;
      for_each_hit(
          0, runs_begun, [&](int r) { return box.touches(cell_runs_[r].box); },
          [&](int r, Mask) {
            for_each_hit(cell_runs_[r].first, std::min(cell_runs_[r].end, c), overlap, add);
          });
    }
    const Mask is_at_risk = ordered_pairs > group.robot_cells;
    const auto is_harmless = [&](const Fold& fold) { return !any(fold.lanes & is_at_risk); };
    folds.erase(std::remove_if(folds.begin(), folds.end(), is_harmless), folds.end());
  }

  std::vector<Run> cell_runs_, point_runs_;
  std::vector<Box> boxes_;           // of the cells, grown by kReach
  std::vector<Vector> searched_at_;  // of the surface points
  NearbyTerrain terrain_;
  std::vector<const Run*> near_runs_;
  std::vector<const StaticCell*> near_cells_;
  std::vector<const StaticCorner*> near_corners_;
};

}  // namespace evogym::fast
