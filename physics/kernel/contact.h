// Stage 1: contact forces, and the two things measured on the same positions: sink depth and
// instability. contact.py is the readable twin of this file.
#pragma once

#include <algorithm>
#include <cmath>

#include "candidates.h"

namespace evogym {

// All three as in EvoGym.
constexpr double kLeastCrossing = 1e-4;  // segments with a smaller cross product are parallel
constexpr double kShortestSide = 1e-6;
constexpr double kDistanceToShortSide = 1000;

// A cell seen from a point. Lane k is corner k, or the side that starts there.
struct CellView {
  Vec4 x, y;            // from the point to the corner
  Vec4 side_x, side_y;  // from the corner to the next
  Vec4 area;            // twice that of the point and the side: positive on the inner hand
};

// True, with `view` filled in, if the point lies in the cell or on its boundary.
inline bool lies_in(Vec2 point, const Cell& cell, const Vec2* position, CellView& view) {
  const Vec4 here(point, point);
  const Vec4 corners02 = Vec4(position[cell.corners[0]], position[cell.corners[2]]) - here;
  const Vec4 corners13 = Vec4(position[cell.corners[1]], position[cell.corners[3]]) - here;
  const Vec4 x = evens(corners02, corners13), y = odds(corners02, corners13);
  if ((less(0.0, y) == kAllLanes) | (less(y, 0.0) == kAllLanes) | (less(0.0, x) == kAllLanes) |
      (less(x, 0.0) == kAllLanes)) {
    return false;
  }

  const Vec4 corners20 = lows(highs(corners02, corners02), corners02);
  const Vec4 next_x = evens(corners13, corners20), next_y = odds(corners13, corners20);
  const Vec4 side_x = next_x - x, side_y = next_y - y;
  view = {x, y, side_x, side_y, x * side_y - y * side_x};

  // The diagonal from top left to bottom right cuts the cell into two triangles.
  const double diagonal = x[1] * y[3] - y[1] * x[3];
  const Vec4 turn = view.area * diagonal;
  return !(less(0.0, turn) & 0b0110) | !(less(turn, 0.0) & 0b1001);
}

// The sides that the segment from the point to its neighbour crosses.
inline LaneMask crossed_sides(const CellView& view, const Cell& cell, int neighbour, Vec2 segment) {
  const Vec4 turn = segment.x * view.side_y - segment.y * view.side_x;
  const Vec4 along_segment = view.area / turn;
  const Vec4 along_side = (view.x * segment.y - view.y * segment.x) / turn;
  LaneMask misses =
      less(min(along_segment, along_side), 0.0) | less(1.0, max(along_segment, along_side));
  // A side that ends at the neighbour meets the segment exactly, whatever rounding says.
  for (int k = 0; k < 4; ++k) {
    if (cell.corners[k] == neighbour) misses &= ~(1u << k | 1u << (k + 3) % 4);
  }
  const LaneMask parallel = less(max(turn, 0.0 - turn), kLeastCrossing);
  return kAllLanes & ~(misses | parallel);
}

inline int nearest_side(LaneMask sides, const double* distance) {
  int nearest = -1;
  for (int side : {2, 1, 0, 3}) {  // ties go to the top, then right, bottom and left
    if ((sides >> side & 1) && (nearest < 0 || distance[side] < distance[nearest])) nearest = side;
  }
  return nearest;
}

// Pushes point p out through the side from a to b, `times` over.
inline void push_out(int p, int a, int b, Vec2 tangent, double depth, double times, Scene& scene) {
  const Constants& c = scene.constants;
  const Vec2* velocity = scene.true_velocity.data();
  const Vec2 normal{tangent.y, -tangent.x};
  const double push = c.collision_const_obj * (c.collision_base_dist + depth);
  const double grip = c.dynamic_friction_const * push;
  const double slip = grip != 0 ? std::tanh(dot(tangent, velocity[p]) / grip) : 0;
  const Vec2 friction = -c.friction_const * grip * slip * tangent;

  auto damping = [&](int point) { return c.collision_vel_damping * dot(normal, velocity[point]); };
  scene.held_force[p] += times * ((push - damping(p)) * normal + friction);
  scene.held_force[a] -= times / 2 * ((push + damping(a)) * normal + friction);
  scene.held_force[b] -= times / 2 * ((push + damping(b)) * normal + friction);
}

inline void resolve_contact(int p, const Cell& cell, const CellView& view, Scene& scene,
                            Report& report) {
  const Corner& corner = scene.corners[p];
  const Vec4 lengths = sqrt(view.side_x * view.side_x + view.side_y * view.side_y);
  const Vec4 distances = max(view.area, 0.0 - view.area) / lengths;
  double distance[4];
  for (int k = 0; k < 4; ++k) {
    distance[k] = lengths[k] < kShortestSide ? kDistanceToShortSide : distances[k];
  }

  const bool is_own = corner.object == cell.object;
  scene.touching[p] |= !is_own;
  if (const int side = nearest_side(cell.surface_sides, distance);
      side >= 0 && corner.is_robot && !is_own) {
    report.sink_depth = std::max(report.sink_depth, distance[side]);
  }

  // Each surface cell at the point is tested, and most often all choose the same side.
  int times[4] = {};
  for (int m = 0; m < corner.cell_count; ++m) {
    LaneMask crossed = 0;
    for (int neighbour : corner.neighbours[m]) {
      crossed |=
          crossed_sides(view, cell, neighbour, scene.position[neighbour] - scene.position[p]);
    }
    const int side = nearest_side(crossed & cell.surface_sides, distance);
    if (side >= 0) times[side] += is_own ? 2 : 1;
  }
  for (int side = 0; side < 4; ++side) {
    if (times[side] == 0) continue;
    scene.touching[cell.corners[side]] |= !is_own;
    scene.touching[cell.corners[(side + 1) % 4]] |= !is_own;
    const Vec2 tangent = 1 / lengths[side] * Vec2{view.side_x[side], view.side_y[side]};
    push_out(p, cell.corners[side], cell.corners[(side + 1) % 4], tangent, distance[side],
             times[side], scene);
  }
}

inline void find_contact_forces(const Candidates& candidates, Scene& scene, Report& report) {
  // What terrain points collect after these is never read.
  std::copy(scene.external_force.begin(), scene.external_force.end(), scene.held_force.begin());
  const Vec2* position = scene.position.data();
  for (int p = 0; p < scene.moving_points; ++p) scene.touching[p] |= position[p].y < 0;
  for (const auto [point, cell] : candidates.contacts) {
    CellView view;
    if (lies_in(position[point], scene.cells[cell], position, view)) {
      resolve_contact(point, scene.cells[cell], view, scene, report);
    }
  }
}

// The robot has folded onto itself: ordered pairs of distant cells that touch outnumber its cells.
inline bool is_unstable(const Candidates& candidates, const Scene& scene) {
  if (2 * static_cast<int64_t>(candidates.folds.size()) <= scene.robot_cells) return false;
  int64_t ordered_pairs = 0;
  const Vec2* position = scene.position.data();
  for (const auto& [i, j] : candidates.folds) {
    ordered_pairs += 2 * box_of(scene.cells[i], position).touches(box_of(scene.cells[j], position));
  }
  return ordered_pairs > scene.robot_cells;
}

}  // namespace evogym
