// The arrays of one batch row, as KernelTables in plan.py lays them out.
#pragma once

#include "standard.h"

namespace evogym {

// In the order of PhysicsConstants in constants.py, which says what each one means.
template <typename Real>
struct ConstantsOf {
  Real dt, gravity, viscous_drag;
  Real collision_const_ground, collision_const_obj;
  Real collision_vel_damping, ground_vel_damping, collision_base_dist;
  Real dynamic_friction_const, friction_const, ground_friction_const;
  Real actuator_convergence;
  Real length_limit_strain, length_limit_gain, rigid_limit_strain, rigid_limit_gain;
};
using Constants = ConstantsOf<double>;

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

struct Method {
  int64_t substeps;
  bool uses_euler;
};

struct Report {
  bool unstable = false;
  bool non_finite = false;
  double sink_depth = 0;
};

// Beyond these a world has blown up, and searching it could take for ever. As in constants.py.
constexpr double kLargestCoordinate = 1e6;
constexpr double kLargestCell = 10;

#ifndef __CUDACC_RTC__

// Thrown when the tables do not describe a world. The handler turns it into an error.
struct BadInput {
  const char* message;
};

inline int checked_index(int64_t index, int64_t size, const char* message) {
  if (index < 0 || index >= size) throw BadInput{message};
  return static_cast<int>(index);
}

#endif

}  // namespace evogym
