// One world as the kernel holds it during a control step. Always in double precision: float32
// arrays are widened on the way in.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "common/tables.h"
#include "simd.h"

namespace evogym {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename Real>
Vec2 widen(const PairRow<Real>& pair) {
  return Vec2{pair.x, pair.y};
}

// A point's index, scaled so that the processor's addressing does the rest of the multiplication.
class PointRef {
 public:
  static constexpr int kMostPoints = 1 << 28;

  PointRef() = default;
  explicit PointRef(int index) : scaled_(8u * index) {}

  template <typename T>
  T& in(T* array) const {
    using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    return *reinterpret_cast<T*>(reinterpret_cast<Byte*>(array) + scaled_ * (sizeof(T) / 8));
  }

 private:
  uint32_t scaled_;
};

// A live point at two RK4 stages: x and y at the earlier one, then at the later.
struct StagedPoint {
  Vec4 position, pull;
};

// Four springs that are worked on together. Spring j runs from point j to point far_end(j).
template <int kPointCount>
struct SpringQuad {
  static constexpr int kPoints = kPointCount;
  static constexpr bool kIsRing = kPoints == 4;
  static constexpr int far_end(int spring) { return (spring + (kIsRing ? 1 : 4)) % kPoints; }

  // For springs 0 and 1, then 2 and 3. Lanes are the two at one RK4 stage, then at the next.
  Vec4 stiffness[2], goal[2];
  Vec4 rest[2];            // set anew in each substep
  Vec4 shortest, longest;  // what the length limit allows; lane j is spring j
  Vec4 last_length;        // at RK4's stage 4
  StagedPoint* staged[kPoints];
  PointRef points[kPoints];
};

using Ring = SpringQuad<4>;  // head to tail, which halves the loads and stores
using LooseSprings = SpringQuad<8>;

struct RigidSide {
  PointRef a, b;
  double shortest, longest;
  double middle, half_width;  // of the squares, for a quick test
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

struct Robot {
  int object, cell_count;  // of its surface cells, which lie together
};

// The surface cells that meet at a point.
struct Corner {
  int cell_count = 0;
  int object = kStaticObject;
  bool is_robot = false;
  int neighbours[8] = {};  // for each cell in turn, the far ends of its two sides at this point
};

// Not a char: storing one of those would make the compiler reload every pointer.
struct Flag {
  bool is_set = false;
};

struct Scene {
  Constants constants;

  // Live points, which the integrator works on, come first, padded to an even count. The state's
  // other points are pinned and have no spring to a free one. Nearby terrain points come last.
  int live_points = 0;
  int moving_points = 0;  // all but the terrain's
  std::vector<Vec2> position, true_velocity;
  std::vector<Vec2> held_force;  // through a substep: contacts, and the external force
  std::vector<Corner> corners;
  std::vector<Flag> touching;  // has met another object or the floor in this step

  // For live points only.
  std::vector<Vec2> velocity, inverse_mass, external_force;
  std::vector<StagedPoint> staged;
  std::vector<Vec2> mobility;  // 0 where pinned, else 1

  std::vector<Ring> rings;
  std::vector<LooseSprings> loose_springs;
  std::vector<RigidSide> rigid_sides;

  // Moving cells come first. Nearby terrain cells follow them.
  int moving_cells = 0;
  std::vector<Cell> cells;
  std::vector<Robot> robots;
};

inline void add_cell(Scene& scene, const Cell& cell) {
  scene.cells.push_back(cell);
  for (int k = 0; k < 4; ++k) {
    Corner& corner = scene.corners[cell.corners[k]];
    int slot = checked_index(corner.cell_count++, 4, "more than four cells meet at a point");
    corner.neighbours[2 * slot] = cell.corners[(k + 1) % 4];
    corner.neighbours[2 * slot + 1] = cell.corners[(k + 3) % 4];
    corner.object = cell.object;
    corner.is_robot = cell.is_robot;
  }
}

}  // namespace evogym
