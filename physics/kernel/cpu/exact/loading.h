// From the tables to a Scene and back. Every index is checked here or in terrain.h before use.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "scene.h"

namespace evogym {

// A point is frozen if it is pinned and at rest. It still moves in RK4's stages 3 and 4, but only
// its own springs can tell. So a spring between two frozen points matters in stages 1 and 2 alone,
// where its pull is the same all through the step, and need not be integrated.
class Loader {
 public:
  template <typename Real>
  void load(const Tables<Real>& tables, const Motion<const PairRow<Real>>& motion,
            const Drive<Real>& drive, Scene& scene) {
    double constants[kConstantCount];
    std::copy_n(tables.constants, kConstantCount, constants);
    std::memcpy(&scene.constants, constants, sizeof(Constants));
    find_frozen_points(tables, motion);
    sort_springs(tables);
    load_points(tables, motion, drive.forces, scene);
    load_quads(tables, drive.goals, ring_rows_, scene, scene.rings);
    load_quads(tables, drive.goals, loose_rows_, scene, scene.loose_springs);
    hold_frozen_pulls(tables, drive.goals, scene);
    load_rigid_sides(tables, scene);
    load_cells(tables, scene);
  }

  template <typename Real>
  void store(const Tables<Real>& tables, const Scene& scene, const Motion<PairRow<Real>>& motion,
             Table<bool> touching) const {
    auto narrow = [](Vec2 v) { return PairRow<Real>{Real(v[kX]), Real(v[kY])}; };
    for (int row = 0; row < tables.counts.points; ++row) {
      const int source = tables.points[row].source, p = points_[row].index;
      motion.positions[source] = narrow(scene.position[p]);
      motion.velocities[source] = narrow(p < scene.live_points ? scene.velocity[p] : Vec2{});
      motion.true_velocities[source] = narrow(scene.true_velocity[p]);
      touching[source] = scene.touching[p].is_set;
    }
  }

 private:
  struct Point {
    int index;  // in the scene
    bool is_frozen, is_live;
  };

  template <typename Real>
  void find_frozen_points(const Tables<Real>& tables, const Motion<const PairRow<Real>>& motion) {
    const int64_t most = std::min<int64_t>(tables.points.size, PointRef::kMostPoints);
    points_.resize(checked_index(tables.counts.points, most + 1, "bad point count"));
    for (int p = 0; p < tables.counts.points; ++p) {
      const PointRow& row = tables.points[p];
      const PairRow<Real>& velocity =
          motion.velocities[checked_index(row.source, motion.velocities.size, "bad point index")];
      const bool is_frozen = row.pinned_x && row.pinned_y && velocity.x == 0 && velocity.y == 0;
      points_[p] = {0, is_frozen, !is_frozen};
    }
  }

  // Into rings, loose springs and frozen ones. The ends of the first two kinds are live.
  template <typename Real>
  void sort_springs(const Tables<Real>& tables) {
    const int count =
        checked_index(tables.counts.springs, tables.springs.size + 1, "bad spring count");
    for (auto* rows : {&ring_rows_, &loose_rows_, &frozen_rows_}) rows->clear();
    const auto point = [&](int row) -> Point& {
      return points_[checked_index(row, tables.counts.points, "bad spring end")];
    };
    for (int s = 0; s < count;) {
      const SpringRow* r = &tables.springs[s];
      if (s + 4 <= count && r[0].b == r[1].a && r[1].b == r[2].a && r[2].b == r[3].a &&
          r[3].b == r[0].a) {
        Point &a = point(r[0].a), &b = point(r[1].a), &c = point(r[2].a), &d = point(r[3].a);
        const bool is_frozen = a.is_frozen & b.is_frozen & c.is_frozen & d.is_frozen;
        if (!is_frozen) a.is_live = b.is_live = c.is_live = d.is_live = true;
        for (int j = 0; j < 4; ++j) (is_frozen ? frozen_rows_ : ring_rows_).push_back(s + j);
        s += 4;
      } else {
        Point &a = point(r->a), &b = point(r->b);
        const bool is_frozen = a.is_frozen & b.is_frozen;
        if (!is_frozen) a.is_live = b.is_live = true;
        (is_frozen ? frozen_rows_ : loose_rows_).push_back(s + 0);
        s += 1;
      }
    }
  }

  template <typename Real>
  void load_points(const Tables<Real>& tables, const Motion<const PairRow<Real>>& motion,
                   Table<const PairRow<Real>> forces, Scene& scene) {
    int live = 0;
    for (const Point& point : points_) live += point.is_live;
    scene.live_points = live + live % 2;
    scene.moving_points = tables.counts.points + live % 2;
    for (auto* values :
         {&scene.velocity, &scene.inverse_mass, &scene.external_force, &scene.mobility}) {
      values->assign(scene.live_points, Vec2{});
    }
    for (auto* values : {&scene.position, &scene.true_velocity, &scene.held_force}) {
      values->assign(scene.moving_points, Vec2{});
    }
    scene.staged.resize(scene.live_points);
    scene.touching.assign(scene.moving_points, {});
    if (live % 2) scene.position[live] = Vec2{0, 1};  // clear of the floor's slow path

    int next_live = 0, next_other = scene.live_points;
    for (int r = 0; r < tables.counts.points; ++r) {
      const PointRow& row = tables.points[r];
      const int p = points_[r].index = points_[r].is_live ? next_live++ : next_other++;
      scene.position[p] = widen(motion.positions[row.source]);
      scene.true_velocity[p] = widen(motion.true_velocities[row.source]);
      scene.touching[p].is_set = scene.position[p][kY] < 0;
      if (!points_[r].is_live) continue;
      scene.velocity[p] = widen(motion.velocities[row.source]);
      if (forces.size > 0) scene.external_force[p] = widen(forces[row.source]);
      scene.inverse_mass[p] = 1 / widen(tables.masses[r]);
      scene.mobility[p] = Vec2{double(!row.pinned_x), double(!row.pinned_y)};
    }
  }

  template <typename Real>
  static double goal_of(const SpringRow& spring, Table<const Real> goals) {
    return goals[checked_index(spring.source, goals.size, "bad spring index")];
  }

  template <typename Real, typename Quad>
  void load_quads(const Tables<Real>& tables, Table<const Real> goals, const std::vector<int>& rows,
                  Scene& scene, std::vector<Quad>& quads) const {
    quads.resize((rows.size() + 3) / 4);
    for (size_t q = 0; q < quads.size(); ++q) {
      Quad& quad = quads[q];
      Vec2 stiffness[2]{}, goal[2]{}, shortest[2]{}, longest[2]{};
#pragma GCC unroll 4
      for (int j = 0; j < 4; ++j) {
        // Padding repeats the last spring, with no stiffness and no limit.
        const bool is_real = Quad::kIsRing || 4 * q + j < rows.size();
        const int s = is_real ? rows[4 * q + j] : rows.back();
        const SpringRow& row = tables.springs[s];
        const SpringValueRow<Real>& values = tables.spring_values[s];
        const auto attach = [&](int end, int p) {
          quad.points[end] = PointRef(p);
          quad.staged[end] = &scene.staged[p];
        };
        attach(j, points_[row.a].index);
        if (!Quad::kIsRing) attach(Quad::far_end(j), points_[row.b].index);
        goal[j / 2][j % 2] = goal_of(row, goals);
        stiffness[j / 2][j % 2] = is_real ? values.stiffness : 0;
        const double strain = scene.constants.length_limit_strain;
        shortest[j / 2][j % 2] = is_real ? (1 - strain) * values.length : 0;
        longest[j / 2][j % 2] = is_real ? (1 + strain) * values.length : kInfinity;
      }
      for (int half = 0; half < 2; ++half) {
        quad.stiffness[half] = {stiffness[half], stiffness[half]};
        quad.goal[half] = {goal[half], goal[half]};
      }
      quad.shortest = {shortest[0], shortest[1]};
      quad.longest = {longest[0], longest[1]};
    }
  }

  template <typename Real>
  void hold_frozen_pulls(const Tables<Real>& tables, Table<const Real> goals, Scene& scene) const {
    for (int s : frozen_rows_) {
      const Point &a = points_[tables.springs[s].a], &b = points_[tables.springs[s].b];
      if (!(a.is_live | b.is_live)) continue;
      const Vec2 vector = scene.position[a.index] - scene.position[b.index];
      const double length = std::sqrt(dot(vector, vector));
      const double stretch =
          scene.constants.actuator_convergence * (length - goal_of(tables.springs[s], goals));
      const Vec2 pull = tables.spring_values[s].stiffness * stretch / length * vector;
      if (a.is_live) scene.external_force[a.index] -= pull;
      if (b.is_live) scene.external_force[b.index] += pull;
    }
  }

  template <typename Real>
  void load_rigid_sides(const Tables<Real>& tables, Scene& scene) const {
    const double strain = scene.constants.rigid_limit_strain;
    const int count =
        checked_index(tables.counts.rigid_sides, tables.rigid_sides.size + 1, "bad side count");
    scene.rigid_sides.resize(count);
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      const int s = checked_index(tables.rigid_sides[i], tables.counts.springs, "bad rigid side");
      const Point &a = points_[tables.springs[s].a], &b = points_[tables.springs[s].b];
      if (a.is_frozen & b.is_frozen) continue;
      const double length = tables.spring_values[s].length;
      const double low = (1 - strain) * length, high = (1 + strain) * length;
      const double least = std::max(low, 0.0) * low, most = high * high;
      scene.rigid_sides[kept++] = {PointRef(a.index),  PointRef(b.index), low, high,
                                   (most + least) / 2, (most - least) / 2};
    }
    scene.rigid_sides.resize(kept);
  }

  template <typename Real>
  void load_cells(const Tables<Real>& tables, Scene& scene) const {
    scene.moving_cells =
        checked_index(tables.counts.cells, tables.cells.size + 1, "bad cell count");
    scene.robots.clear();
    scene.cells.clear();
    scene.corners.assign(scene.moving_points, {});
    for (int c = 0; c < scene.moving_cells; ++c) {
      const CellRow& row = tables.cells[c];
      if (row.object < 0) throw BadInput{"bad object id"};
      Cell cell{{},        row.surface_sides & kAllLanes, row.object, row.is_robot != 0, row.row,
                row.column};
      for (int k = 0; k < 4; ++k) {
        cell.corners[k] =
            points_[checked_index(row.corners[k], tables.counts.points, "bad cell corner")].index;
      }
      add_cell(scene, cell);
      if (!cell.is_robot) continue;
      if (scene.robots.empty() || scene.robots.back().object != cell.object) {
        scene.robots.push_back({cell.object, 0});
      }
      ++scene.robots.back().cell_count;
    }
  }

  std::vector<Point> points_;                              // for each row of the points' table
  std::vector<int> ring_rows_, loose_rows_, frozen_rows_;  // of the springs' table
};

}  // namespace evogym
