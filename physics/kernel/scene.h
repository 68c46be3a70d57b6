// One world as the kernel holds it during a control step. Always in double precision: float32
// arrays are widened on the way in, which costs no time, since arithmetic is not the bottleneck.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "simd.h"

namespace evogym {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// In the order of PhysicsConstants in constants.py, which says what each one means.
struct Constants {
  double dt, gravity, viscous_drag;
  double collision_const_ground, collision_const_obj;
  double collision_vel_damping, ground_vel_damping, collision_base_dist;
  double dynamic_friction_const, friction_const, ground_friction_const;
  double actuator_convergence;
  double length_limit_strain, length_limit_gain, rigid_limit_strain, rigid_limit_gain;
};

// Two springs side by side. Lanes are (first, second) at one RK4 stage, then at the next.
struct SpringPair {
  Vec4 stiffness, goal;
  int a[2], b[2];
};

// The band of lengths that four springs are held to.
struct LengthBands {
  Vec4 shortest, longest;
};

struct RigidSide {
  int a, b;
  double shortest, longest;
};

constexpr int kStaticObject = -1;

// A surface cell. Corners run anticlockwise from bottom left; side k joins corners k and k + 1.
struct Cell {
  std::array<int, 4> corners;
  unsigned surface_sides;  // bit k for side k
  int object;
  bool is_robot;
  int row, column;
};

// The surface cells that meet at a point.
struct Corner {
  int cell_count = 0;
  int object = kStaticObject;
  bool is_robot = false;
  int neighbours[4][2] = {};  // for each cell, the far ends of its two sides at this point
};

struct Scene {
  Constants constants;

  // Moving points come first, padded to an even count. Nearby terrain points follow them.
  int moving_points = 0;
  std::vector<Vec2> position, true_velocity;
  std::vector<Vec2> held_force;  // through a substep: contacts, and the external force
  std::vector<Corner> corners;
  std::vector<char> touching;  // has met another object or the floor in this step

  // For moving points only.
  std::vector<Vec2> velocity, inverse_mass, external_force;
  std::vector<Vec2> mobility;  // 0 where pinned, else 1

  std::vector<SpringPair> springs;  // an even number of pairs
  std::vector<LengthBands> bands;   // one for every two pairs
  std::vector<RigidSide> rigid_sides;

  // Moving cells come first. Nearby terrain cells follow them.
  int moving_cells = 0;
  int robot_cells = 0;
  std::vector<Cell> cells;
};

struct Report {
  bool unstable = false;
  bool non_finite = false;
  double sink_depth = 0;
};

// Thrown when the tables do not describe a world. The handler turns it into an error.
struct BadInput {
  const char* message;
};

inline int checked_index(int64_t index, int64_t size, const char* message) {
  if (index < 0 || index >= size) throw BadInput{message};
  return static_cast<int>(index);
}

inline void add_cell(Scene& scene, const Cell& cell) {
  scene.cells.push_back(cell);
  for (int k = 0; k < 4; ++k) {
    Corner& corner = scene.corners[cell.corners[k]];
    int slot = checked_index(corner.cell_count++, 4, "more than four cells meet at a point");
    corner.neighbours[slot][0] = cell.corners[(k + 1) % 4];
    corner.neighbours[slot][1] = cell.corners[(k + 3) % 4];
    corner.object = cell.object;
    corner.is_robot = cell.is_robot;
  }
}

}  // namespace evogym
