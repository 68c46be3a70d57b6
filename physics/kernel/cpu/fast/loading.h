// From the worlds' tables to a Group and back. Every index is checked here or in terrain.h.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

#include "group.h"
#include "interface.h"
#include "transposing.h"

namespace evogym::fast {

// One for each lane. Spare lanes repeat the last job, which adds nothing to the union.
using Jobs = std::array<LaneJob*, kLanes>;

// Parts the lanes into sets that agree on all the keys, and calls visit(a lane of the set, the
// set).
template <typename Visit>
EVOGYM_INLINE void for_each_variant(Mask lanes, std::initializer_list<const Words*> keys,
                                    Visit visit) {
  while (any(lanes)) {
    const int lane = lanes.first();
    Mask alike = lanes;
    for (const Words* key : keys) alike &= equal(*key, (*key)[lane]);
    visit(lane, alike);
    lanes &= !alike;
  }
}

class Loader {
 public:
  void load(const Jobs& jobs, Group& group) {
    load_constants(jobs, group, std::make_index_sequence<kConstantCount>());
    load_points(jobs, group);
    load_cells(jobs, group);
    load_motion(jobs, group);
    load_springs(jobs, group);
    load_rigid_sides(jobs, group);
    group.is_unstable = group.has_blown_up = Mask{};
    group.squared_sink_depth = 0.f;
  }

  // A world that has blown up keeps its state and reports nothing else: what else it met on the
  // way would depend on when its neighbours called for a search.
  void store(const Jobs& jobs, const Group& group) {
    const Mask is_sound = !group.has_blown_up;
    const TimeStep step(group.constants);
    const Lanes rate = 1.f / group.constants.dt;
    for (size_t p = 0; p < group.points.size(); ++p) {
      const Point& point = group.points[p];
      const Mask has_moved = point.is_free & is_sound;
      positions_.set_pair(p, select(has_moved, point.position + group.origin, positions_.pair(p)));
      velocities_.set_pair(
          p, select(has_moved, step.velocity_per_glide * point.glide, velocities_.pair(p)));
      true_velocities_.set_pair(
          p, select(point.is_present & is_sound, rate * (point.position - point.last_position),
                    true_velocities_.pair(p)));
    }
    write(positions_, jobs, [](auto& job) { return job.after.positions; });
    write(velocities_, jobs, [](auto& job) { return job.after.velocities; });
    write(true_velocities_, jobs, [](auto& job) { return job.after.true_velocities; });

    const Lanes sink_depth = select(is_sound, sqrt(group.squared_sink_depth), 0.f);
    for (int lane = 0; lane < kLanes; ++lane) {
      jobs[lane]->report = {(group.is_unstable & is_sound).has(lane), !is_sound.has(lane),
                            sink_depth[lane]};
      std::fill_n(jobs[lane]->touching.rows, group.points.size(), false);
    }
    for (size_t p = 0; p < group.points.size(); ++p) {
      const Point& point = group.points[p];
      unsigned lanes = (point.is_touching & point.is_present & is_sound).bits();
      for (; lanes; lanes &= lanes - 1) jobs[__builtin_ctz(lanes)]->touching[p] = true;
    }
  }

 private:
  template <typename TableOf>
  static void read(LaneTable& table, const Jobs& jobs, TableOf table_of) {
    const void* rows[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) rows[lane] = table_of(*jobs[lane]).rows;
    const auto first = table_of(*jobs[0]);
    table.read(rows, first.size * sizeof(*first.rows) / 4);
  }

  template <typename TableOf>
  static void write(const LaneTable& table, const Jobs& jobs, TableOf table_of) {
    void* rows[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) rows[lane] = table_of(*jobs[lane]).rows;
    table.write(rows);
  }

  // The point that all of `lanes` mean by an index.
  static Point& point_at(Group& group, int32_t index, Mask lanes, const char* message) {
    Point& point = group.points[checked_index(index, group.points.size(), message)];
    if (any(lanes & !point.is_present)) throw BadInput{message};
    return point;
  }

  template <size_t... kField>
  void load_constants(const Jobs& jobs, Group& group, std::index_sequence<kField...>) {
    read(scratch_, jobs,
         [](auto& job) { return Table<const float>{job.tables.constants, kConstantCount}; });
    group.constants = {scratch_.number(kField)...};
  }

  void load_points(const Jobs& jobs, Group& group) {
    read(scratch_, jobs, [](auto& job) { return job.tables.points; });
    group.points.resize(jobs[0]->tables.points.size);
    for (size_t p = 0; p < group.points.size(); ++p) {
      Point& point = group.points[p];
      point.is_free = equal(scratch_[p], kFreePoint);
      point.is_present = point.is_free | equal(scratch_[p], kPinnedPoint);
      if (any(!(point.is_present | equal(scratch_[p], kAbsentPoint)))) throw BadInput{"bad point"};
    }
  }

  void load_cells(const Jobs& jobs, Group& group) {
    read(scratch_, jobs, [](auto& job) { return job.tables.cells; });
    group.cells.clear();
    group.robot_cells = 0.f;
    for (int64_t c = 0; c < jobs[0]->tables.cells.size; ++c) {
      const Words* const words = &scratch_[c * sizeof(CellRow) / 4];
      const Words& sides = words[offsetof(CellRow, surface_sides) / 4];
      const Words* const labels = words + offsetof(CellRow, object) / 4;
      const auto add = [&](int lane, Mask lanes) {
        const CellRow& row = jobs[lane]->tables.cells[c];
        Cell cell{{}, {}, row.object, row.is_robot != 0, row.row, row.column, lanes, {}};
        for (int k = 0; k < 4; ++k) {
          cell.corners[k] = &point_at(group, row.corners[k], lanes, "bad cell corner");
          cell.is_surface[k] = has_bit(sides, k);
        }
        group.cells.push_back(cell);
        if (cell.is_robot) group.robot_cells = group.robot_cells + select(lanes, Lanes(1.f), 0.f);
      };
      for_each_variant(
          !equal(sides & 15, 0),
          {words, words + 1, words + 2, words + 3, labels, labels + 1, labels + 2, labels + 3},
          add);
    }
    find_wedges(group);
  }

  void find_wedges(Group& group) {
    const auto slot = [&](const Point* point) { return point - group.points.data(); };
    places_.assign(group.points.size(), 0);
    for (const Cell& cell : group.cells) {
      for (const Point* corner : cell.corners) ++places_[slot(corner)];
    }
    group.surface_points.clear();
    int wedges = 0;
    for (size_t p = 0; p < group.points.size(); ++p) {
      const int count = std::exchange(places_[p], group.surface_points.size());
      if (count > kMostWedges) throw BadInput{"more than four cells meet at a point"};
      if (count > 0)
        group.surface_points.push_back({&group.points[p], 0, false, wedges, 0, Mask{}});
      wedges += count;
    }
    group.wedges.resize(wedges);
    for (Cell& cell : group.cells) {
      for (int k = 0; k < 4; ++k) {
        cell.surface_points[k] = places_[slot(cell.corners[k])];
        SurfacePoint& corner = group.surface_points[cell.surface_points[k]];
        if (corner.wedge_count > 0 &&
            (corner.object != cell.object || corner.is_robot != cell.is_robot)) {
          throw BadInput{"bad object id"};
        }
        corner.object = cell.object, corner.is_robot = cell.is_robot;
        corner.lanes |= cell.lanes;
        group.wedges[corner.first_wedge + corner.wedge_count++] = {
            cell.corners[(k + 1) % 4], cell.corners[(k + 3) % 4], cell.lanes};
      }
    }
  }

  // A multiple of 1/2 below and left of the robot. Taking it from a larger float is exact, so that
  // every tie between the robot and what it stands on is kept.
  Vector find_origin(const Group& group) const {
    const Lanes far = static_cast<float>(kLargestCoordinate);
    Vector lowest{far, far};
    for (const SurfacePoint& corner : group.surface_points) {
      if (!corner.is_robot) continue;
      const Vector position = positions_.pair(corner.point - group.points.data());
      lowest = select(corner.lanes, min(position, lowest), lowest);
    }
    const auto round_down = [&](Lanes x) {
      const Floats doubled = (2.f * select((x > 0.f) & (x < far), x, 0.f)).floats;
      return 0.5f * Lanes(__builtin_convertvector(__builtin_convertvector(doubled, Words), Floats));
    };
    return {round_down(lowest.x), round_down(lowest.y)};
  }

  void load_motion(const Jobs& jobs, Group& group) {
    read(positions_, jobs, [](auto& job) { return job.before.positions; });
    read(velocities_, jobs, [](auto& job) { return job.before.velocities; });
    read(true_velocities_, jobs, [](auto& job) { return job.before.true_velocities; });
    read(scratch_, jobs, [](auto& job) { return job.drive.forces; });
    group.origin = find_origin(group);
    group.external_forces.resize(jobs[0]->drive.forces.size);
    const TimeStep step(group.constants);
    const Vector zero{0.f, 0.f}, clear_of_the_floor{0.f, 1.f};
    for (size_t p = 0; p < group.points.size(); ++p) {
      Point& point = group.points[p];
      const Vector position = positions_.pair(p);
      point.position = select(point.is_present, position - group.origin, clear_of_the_floor);
      point.glide = select(point.is_present, step.glide_per_velocity * velocities_.pair(p), zero);
      point.last_position =
          point.position -
          select(point.is_free, group.constants.dt * true_velocities_.pair(p), zero);
      point.rounding = point.earlier_sum = point.later_sum = zero;
      if (!group.external_forces.empty()) {
        group.external_forces[p] = select(point.is_present, scratch_.pair(p), zero);
      }
      point.held_force = group.steady_force(point);
      point.is_touching = position.y < 0.f;
    }
  }

  // Calls visit(lower end, higher end, 1 / length², lanes) for each form that spring s has.
  template <typename Visit>
  EVOGYM_INLINE void for_each_form(Group& group, int64_t s, Mask lanes, Visit visit) const {
    const Words &a = ends_[2 * s], &b = ends_[2 * s + 1], &length = values_[2 * s + 1];
    for_each_variant(lanes & !equal(a, kAbsent), {&a, &b, &length}, [&](int lane, Mask alike) {
      const auto [lower, higher] = std::minmax({a[lane], b[lane]});
      if (lower == higher) throw BadInput{"bad spring end"};
      const float initial = values_.number(2 * s + 1)[lane];
      visit(point_at(group, lower, alike, "bad spring end"),
            point_at(group, higher, alike, "bad spring end"), 1 / (initial * initial), alike);
    });
  }

  void load_springs(const Jobs& jobs, Group& group) {
    read(ends_, jobs, [](auto& job) { return job.tables.springs; });
    read(values_, jobs, [](auto& job) { return job.tables.spring_values; });
    read(scratch_, jobs, [](auto& job) { return job.drive.goals; });
    found_.clear();
    places_.assign(group.points.size(), 0);
    is_far_end_.assign(group.points.size(), false);
    for (int s = 0; s < jobs[0]->tables.springs.size; ++s) {
      // Between two pinned points, a spring that nothing drives stays at rest.
      const Mask is_driven = scratch_.number(s) != values_.number(2 * s + 1);
      for_each_form(group, s, !Mask{}, [&](Point& a, Point& b, float inverse_square, Mask lanes) {
        lanes &= a.is_free | b.is_free | is_driven;
        if (!any(lanes)) return;
        const int near_end = &a - group.points.data();
        found_.push_back({{&b, inverse_square, lanes}, near_end, s});
        ++places_[near_end];
        is_far_end_[&b - group.points.data()] = true;
      });
    }

    group.live_points.clear();
    int end = 0;
    for (size_t p = 0; p < group.points.size(); ++p) {
      const int count = std::exchange(places_[p], end);
      end += count;
      if (count > 0 || is_far_end_[p] || any(group.points[p].is_free)) {
        group.live_points.push_back({&group.points[p], end});
      }
    }
    group.links.resize(end);
    group.springs.resize(end);
    for (const auto& [link, near_end, s] : found_) {
      const int place = places_[near_end]++;
      group.links[place] = link;
      group.springs[place].stiffness = select(link.lanes, values_.number(2 * s), 0.f);
      group.springs[place].goal = select(link.lanes, scratch_.number(s), 0.f);
    }
  }

  void load_rigid_sides(const Jobs& jobs, Group& group) {
    read(scratch_, jobs, [](auto& job) { return job.tables.rigid_sides; });
    group.rigid_sides.clear();
    for (int64_t i = 0; i < jobs[0]->tables.rigid_sides.size; ++i) {
      const Words& springs = scratch_[i];
      for_each_variant(!equal(springs, kAbsent), {&springs}, [&](int lane, Mask alike) {
        const int s = checked_index(springs[lane], jobs[0]->tables.springs.size, "bad rigid side");
        for_each_form(group, s, alike, [&](Point& a, Point& b, float inverse_square, Mask lanes) {
          lanes &= a.is_free | b.is_free;
          if (any(lanes)) group.rigid_sides.push_back({&a, &b, inverse_square, lanes});
        });
      });
    }
  }

  struct FoundSpring {
    Link link;
    int near_end, slot;
  };

  LaneTable positions_, velocities_, true_velocities_, ends_, values_, scratch_;
  std::vector<FoundSpring> found_;
  std::vector<int> places_, is_far_end_;  // for each point; the first serves the sorting
};

}  // namespace evogym::fast
