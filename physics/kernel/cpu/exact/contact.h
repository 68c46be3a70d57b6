// Stage 1: contact forces, and the two things measured on the same positions: sink depth and
// instability. contact.py is the readable twin of this file.
#pragma once

#include <algorithm>
#include <cmath>

#include "candidates.h"
#include "common/forces.h"
#include "common/geometry.h"

namespace evogym {

// A cell seen from a point. Lane k is corner k, or the side that starts there.
struct CellView {
  Vec4 x, y;            // from the point to the corner
  Vec4 side_x, side_y;  // from the corner to the next
  Vec4 area;            // twice that of the point and the side: positive on the inner hand
};

// True, with `view` filled in, if the point lies in the cell or on its boundary.
EVOGYM_INLINE bool lies_in(Vec2 point, const Cell& cell, const Vec2* position, CellView& view) {
  if (!box_of(cell, position).touches({point, point})) return false;

  const Vec4 here(point, point);
  const Vec4 corners02 = Vec4(position[cell.corners[0]], position[cell.corners[2]]) - here;
  const Vec4 corners13 = Vec4(position[cell.corners[1]], position[cell.corners[3]]) - here;
  const Vec4 corners20 = swap_halves(corners02);
  const Vec4 x = evens(corners02, corners13), y = odds(corners02, corners13);
  const Vec4 side_x = evens(corners13, corners20) - x, side_y = odds(corners13, corners20) - y;
  view = {x, y, side_x, side_y, x * side_y - y * side_x};

  // The diagonal from top left to bottom right cuts the cell into two triangles.
  const double diagonal = x[1] * y[3] - y[1] * x[3];
  const Vec4 turn = view.area * diagonal;
  return !(less(0.0, turn) & 0b0110) || !(less(turn, 0.0) & 0b1001);
}

// Which of the segments from point p to four of its neighbours cross one side of the cell.
EVOGYM_INLINE LaneMask crossing_segments(int p, const int* neighbours, const Cell& cell,
                                         const CellView& view, int side, const Vec2* position) {
  const Vec4 here(position[p], position[p]);
  const Vec4 segments02 = Vec4(position[neighbours[0]], position[neighbours[2]]) - here;
  const Vec4 segments13 = Vec4(position[neighbours[1]], position[neighbours[3]]) - here;
  const Vec4 x = evens(segments02, segments13), y = odds(segments02, segments13);
  const Vec4 turn = x * view.side_y[side] - y * view.side_x[side];
  const Vec4 along_segment = view.area[side] / turn;
  const Vec4 along_side = (view.x[side] * y - view.y[side] * x) / turn;
  LaneMask misses =
      less(min(along_segment, along_side), 0.0) | less(1.0, max(along_segment, along_side));
  // A segment that ends on an end of the side meets it exactly, whatever rounding says.
  misses &= ~(matches(neighbours, cell.corners[side]) |
              matches(neighbours, cell.corners[(side + 1) % 4]));
  return kAllLanes & ~(misses | less(abs(turn), kLeastCrossing));
}

// `sides` must not be empty.
inline int nearest_side(LaneMask sides, const double* distance) {
  int nearest = first_lane(sides);
  // Ties go to the top, then right, bottom and left: to the later side, unless that is side 3.
  for (sides &= sides - 1; sides; sides &= sides - 1) {
    const int side = first_lane(sides);
    const bool wins =
        side < 3 ? distance[side] <= distance[nearest] : distance[side] < distance[nearest];
    nearest = wins ? side : nearest;
  }
  return nearest;
}

// Pushes point p out through the side from a to b, `times` over.
EVOGYM_INLINE void push_out(int p, int a, int b, Vec2 tangent, double depth, double times,
                            Scene& scene) {
  const Vec2* velocity = scene.true_velocity.data();
  const Push<double, Vec2> push(scene.constants, tangent, depth, velocity[p]);
  scene.held_force[p] += times * push.on_point(velocity[p]);
  for (int end : {a, b}) {
    if (end >= scene.live_points) continue;
    scene.held_force[end] -= times / 2 * push.against_end(velocity[end]);
  }
}

EVOGYM_INLINE void resolve_contact(int p, const Cell& cell, const CellView& view, Scene& scene,
                                   Report& report) {
  const Corner& corner = scene.corners[p];
  const bool is_own = corner.object == cell.object;
  scene.touching[p].is_set |= !is_own;
  if (cell.surface_sides == 0) return;

  const Vec4 lengths = sqrt(view.side_x * view.side_x + view.side_y * view.side_y);
  const Vec4 distances = abs(view.area) / lengths;
  double distance[4] = {distances[0], distances[1], distances[2], distances[3]};
  for (LaneMask sides = less(lengths, kShortestSide); sides; sides &= sides - 1) {
    distance[first_lane(sides)] = kDistanceToShortSide;
  }
  const int nearest = nearest_side(cell.surface_sides, distance);
  if (corner.is_robot && !is_own)
    report.sink_depth = std::max(report.sink_depth, distance[nearest]);

  // Each surface cell at the point takes the nearest side that it crosses: most often the first
  // that is tried. Bit 2m stands for cell m, as do neighbours 2m and 2m + 1.
  unsigned undecided = 0b01010101 >> 2 * (4 - corner.cell_count);
  LaneMask untried = cell.surface_sides;
  for (int side = nearest;; side = nearest_side(untried, distance)) {
    const Vec2* position = scene.position.data();
    LaneMask crossing = crossing_segments(p, corner.neighbours, cell, view, side, position);
    if (corner.cell_count > 2) {
      crossing |= crossing_segments(p, corner.neighbours + 4, cell, view, side, position) << 4;
    }
    if (const unsigned takers = (crossing | crossing >> 1) & undecided) {
      const int a = cell.corners[side], b = cell.corners[(side + 1) % 4];
      const Vec2 tangent = Vec2{view.side_x[side], view.side_y[side]} / lengths[side];
      push_out(p, a, b, tangent, distance[side], __builtin_popcount(takers) << is_own, scene);
      scene.touching[a].is_set |= !is_own;
      scene.touching[b].is_set |= !is_own;
      undecided &= ~takers;
    }
    untried &= ~(1u << side);
    if (!undecided || !untried) return;
  }
}

inline void find_contact_forces(const Candidates& candidates, Scene& scene, Report& report) {
  // What points collect after the live ones is never read.
  std::copy(scene.external_force.begin(), scene.external_force.end(), scene.held_force.begin());
  const Vec2* position = scene.position.data();
  if (candidates.is_near_floor) {
    for (int p = 0; p < scene.live_points; ++p) scene.touching[p].is_set |= position[p][kY] < 0;
  }
  for (const auto [point, cell] : candidates.contacts) {
    CellView view;
    if (lies_in(position[point], scene.cells[cell], position, view)) {
      resolve_contact(point, scene.cells[cell], view, scene, report);
    }
  }
}

// A robot has folded onto itself: ordered pairs of distant cells that touch outnumber its cells.
inline bool is_unstable(const Candidates& candidates, const Scene& scene) {
  const Vec2* position = scene.position.data();
  for (const auto& [object, cell_count] : scene.robots) {
    if (2 * static_cast<int64_t>(candidates.folds.size()) <= cell_count) continue;
    int64_t ordered_pairs = 0;
    for (const auto& [i, j] : candidates.folds) {
      const Cell &a = scene.cells[i], &b = scene.cells[j];
      if (a.object != object || b.object != object) continue;
      ordered_pairs += 2 * box_of(a, position).touches(box_of(b, position));
    }
    if (ordered_pairs > cell_count) return true;
  }
  return false;
}

}  // namespace evogym
