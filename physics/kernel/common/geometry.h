// The tests of contact: is a point in a cell, and through which side did it come in?
#pragma once

#include "arithmetic.h"

namespace evogym {

// All three as in EvoGym.
constexpr double kLeastCrossing = 1e-4;  // segments with a smaller cross product are parallel
constexpr double kShortestSide = 1e-6;
constexpr double kDistanceToShortSide = 1000;

// A cell's side, seen from a point.
template <typename Real>
struct SideView {
  Pair<Real> start, end;  // from the point, and anticlockwise round the cell

  EVOGYM_INLINE Pair<Real> along() const { return end - start; }
  // Twice that of the point and the side: positive on the inner hand.
  EVOGYM_INLINE Real area() const { return cross(start, along()); }

  EVOGYM_INLINE Real squared_distance() const {
    const Real squared_length = dot(along(), along());
    return select(squared_length < Real(kShortestSide * kShortestSide),
                  Real(kDistanceToShortSide * kDistanceToShortSide),
                  area() * area() / squared_length);
  }

  // By a segment from the point. Only signs are tested, so one that ends on an end of the side
  // meets it, whatever the rounding.
  EVOGYM_INLINE Truth<Real> is_crossed_by(Pair<Real> segment) const {
    const Real turn = cross(segment, along());
    const Real after_starts = min(turn * area(), turn * cross(start, segment));
    const Real after_ends = max(turn * cross(start - segment, along()), turn * cross(end, segment));
    return (after_starts >= Real(0)) & (after_ends <= Real(0)) &
           (abs(turn) >= Real(kLeastCrossing));
  }
};

// A cell seen from a point. Side k joins corners k and k + 1.
template <typename Real>
struct CellSight {
  Pair<Real> corners[4];  // anticlockwise from bottom left

  EVOGYM_INLINE SideView<Real> side(int k) const { return {corners[k], corners[(k + 1) % 4]}; }

  // Boundary included, for a point within the cell's bounding box. The diagonal from top left to
  // bottom right cuts the cell into two triangles.
  EVOGYM_INLINE Truth<Real> holds_point() const {
    const Real diagonal = cross(corners[1], corners[3]);
    return (max(diagonal * side(1).area(), diagonal * side(2).area()) <= Real(0)) |
           (min(diagonal * side(0).area(), diagonal * side(3).area()) >= Real(0));
  }
};

// Of sides that are equally near a point, the earliest here is taken: top, right, bottom, left.
constexpr int kSidesByRank[4] = {2, 1, 0, 3};

}  // namespace evogym
