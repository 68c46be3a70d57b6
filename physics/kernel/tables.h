// The arrays of one batch row, as KernelTables in native.py lays them out, and the way from them
// to a Scene and back. Every index is checked here or in terrain.h before it is used.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "scene.h"

namespace evogym {

struct Counts {
  int32_t points, springs, rigid_sides, cells;
};
struct PointRow {
  int32_t source, pinned_x, pinned_y;  // source: the point's index in the state's arrays
};
struct SpringRow {
  int32_t source, a, b;  // source: the spring's index in the goals
};
struct CellRow {
  int32_t corners[4], surface_sides, object, is_robot, row, column;
};
struct TerrainCellRow {
  int32_t corners[4], surface_sides;
};
template <typename Real>
struct PairRow {
  Real x, y;
  Vec2 widen() const { return {x, y}; }
};
template <typename Real>
struct SpringValueRow {
  Real stiffness, length;
};

template <typename Row>
struct Table {
  Row* rows;
  int64_t size;
  Row& operator[](int64_t index) const { return rows[index]; }
};

template <typename Pair>
struct Motion {
  Table<Pair> positions, velocities, true_velocities;
};

template <typename Real>
struct Terrain {
  Table<const PairRow<Real>> points;
  Table<const TerrainCellRow> cells;
  const int32_t* lookup;  // (columns, rows): the cell at each place, or -1
  int64_t columns, rows;
  double cell_size;
};

template <typename Real>
struct Tables {
  const Real* constants;
  Counts counts;
  Table<const PointRow> points;
  Table<const PairRow<Real>> masses;
  Table<const SpringRow> springs;
  Table<const SpringValueRow<Real>> spring_values;
  Table<const int32_t> rigid_sides;
  Table<const CellRow> cells;
  Terrain<Real> terrain;
};

template <typename Real>
struct Drive {
  Table<const Real> goals;
  Table<const PairRow<Real>> forces;  // one for each point of the state, or none at all
};

constexpr int kConstantCount = sizeof(Constants) / sizeof(double);

template <typename Real>
void load_points(const Tables<Real>& tables, const Motion<const PairRow<Real>>& motion,
                 Table<const PairRow<Real>> forces, Scene& scene) {
  const int count = checked_index(tables.counts.points, tables.points.size + 1, "bad point count");
  const int padded = scene.moving_points = count + count % 2;
  for (auto* values : {&scene.position, &scene.velocity, &scene.true_velocity, &scene.inverse_mass,
                       &scene.external_force, &scene.mobility}) {
    values->assign(padded, {0, 0});
  }
  scene.touching.assign(padded, false);
  if (padded > count) scene.position.back() = {0, 1};  // clear of the floor's slow path
  for (int p = 0; p < count; ++p) {
    const PointRow& row = tables.points[p];
    const int source = checked_index(row.source, motion.positions.size, "bad point index");
    scene.position[p] = motion.positions[source].widen();
    scene.velocity[p] = motion.velocities[source].widen();
    scene.true_velocity[p] = motion.true_velocities[source].widen();
    if (forces.size > 0) scene.external_force[p] = forces[source].widen();
    const Vec2 mass = tables.masses[p].widen();
    scene.inverse_mass[p] = {1 / mass.x, 1 / mass.y};
    scene.mobility[p] = {row.pinned_x ? 0.0 : 1.0, row.pinned_y ? 0.0 : 1.0};
  }
}

template <typename Real>
void load_springs(const Tables<Real>& tables, Table<const Real> goals, Scene& scene) {
  const int count =
      checked_index(tables.counts.springs, tables.springs.size + 1, "bad spring count");
  const double strain = scene.constants.length_limit_strain;
  scene.bands.resize((count + 3) / 4);
  scene.springs.resize(2 * scene.bands.size());
  for (int first = 0; first < count; first += 4) {
    double shortest[4], longest[4], stiffness[4], goal[4];
    for (int lane = 0; lane < 4; ++lane) {
      // Padding repeats the last spring, with no stiffness and no limit.
      const bool is_real = first + lane < count;
      const int s = is_real ? first + lane : count - 1;
      const SpringRow& row = tables.springs[s];
      SpringPair& pair = scene.springs[(first + lane) / 2];
      pair.a[lane % 2] = checked_index(row.a, tables.counts.points, "bad spring end");
      pair.b[lane % 2] = checked_index(row.b, tables.counts.points, "bad spring end");
      goal[lane] = goals[checked_index(row.source, goals.size, "bad spring index")];
      stiffness[lane] = is_real ? tables.spring_values[s].stiffness : 0;
      shortest[lane] = is_real ? (1 - strain) * tables.spring_values[s].length : 0;
      longest[lane] = is_real ? (1 + strain) * tables.spring_values[s].length : kInfinity;
    }
    for (int lane : {0, 2}) {
      const Vec2 stiffnesses{stiffness[lane], stiffness[lane + 1]};
      const Vec2 both_goals{goal[lane], goal[lane + 1]};
      scene.springs[(first + lane) / 2].stiffness = {stiffnesses, stiffnesses};
      scene.springs[(first + lane) / 2].goal = {both_goals, both_goals};
    }
    scene.bands[first / 4] = {{{shortest[0], shortest[1]}, {shortest[2], shortest[3]}},
                              {{longest[0], longest[1]}, {longest[2], longest[3]}}};
  }
}

template <typename Real>
void load_rigid_sides(const Tables<Real>& tables, Scene& scene) {
  const double strain = scene.constants.rigid_limit_strain;
  scene.rigid_sides.resize(
      checked_index(tables.counts.rigid_sides, tables.rigid_sides.size + 1, "bad side count"));
  for (size_t i = 0; i < scene.rigid_sides.size(); ++i) {
    const int s = checked_index(tables.rigid_sides[i], tables.counts.springs, "bad rigid side");
    const double length = tables.spring_values[s].length;
    scene.rigid_sides[i] = {tables.springs[s].a, tables.springs[s].b, (1 - strain) * length,
                            (1 + strain) * length};
  }
}

template <typename Real>
void load_cells(const Tables<Real>& tables, Scene& scene) {
  scene.moving_cells = checked_index(tables.counts.cells, tables.cells.size + 1, "bad cell count");
  scene.robot_cells = 0;
  scene.cells.clear();
  scene.corners.assign(scene.moving_points, {});
  for (int c = 0; c < scene.moving_cells; ++c) {
    const CellRow& row = tables.cells[c];
    if (row.object < 0) throw BadInput{"bad object id"};
    Cell cell{{},         static_cast<unsigned>(row.surface_sides),
              row.object, row.is_robot != 0,
              row.row,    row.column};
    for (int k = 0; k < 4; ++k) {
      cell.corners[k] = checked_index(row.corners[k], tables.counts.points, "bad cell corner");
    }
    add_cell(scene, cell);
    scene.robot_cells += cell.is_robot;
  }
}

template <typename Real>
void load_scene(const Tables<Real>& tables, const Motion<const PairRow<Real>>& motion,
                const Drive<Real>& drive, Scene& scene) {
  double constants[kConstantCount];
  std::copy_n(tables.constants, kConstantCount, constants);
  std::memcpy(&scene.constants, constants, sizeof(Constants));
  load_points(tables, motion, drive.forces, scene);
  load_springs(tables, drive.goals, scene);
  load_rigid_sides(tables, scene);
  load_cells(tables, scene);
}

template <typename Real>
void store_motion(const Tables<Real>& tables, const Scene& scene,
                  const Motion<PairRow<Real>>& motion, Table<bool> touching) {
  auto narrow = [](Vec2 v) { return PairRow<Real>{Real(v.x), Real(v.y)}; };
  for (int p = 0; p < tables.counts.points; ++p) {
    const int source = tables.points[p].source;
    motion.positions[source] = narrow(scene.position[p]);
    motion.velocities[source] = narrow(scene.velocity[p]);
    motion.true_velocities[source] = narrow(scene.true_velocity[p]);
    touching[source] = scene.touching[p];
  }
}

}  // namespace evogym
