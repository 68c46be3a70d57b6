// Several worlds, one in each lane, as the fast kernel holds them during a control step.
//
// The group has the union of their springs and cells, each with the mask of the lanes that have it.
// So no load is a gather, and worlds of one topology pay for nothing that they lack. A lane adds up
// its own forces in the order of their slots, and exactly 0 for the rest: its neighbours cannot
// change a bit of it.
#pragma once

#include <array>
#include <vector>

#include "common/integration.h"
#include "common/springs.h"
#include "common/tables.h"
#include "lanes.h"

namespace evogym::fast {

// Points are visited in order, and each spring from its lower end. So when a point's own springs
// are done, all pulls on it are known, and no later spring reads it.
struct Point {
  Vector position;  // from the group's origin
  Vector rounding;  // what the position has lost to it, which the next move makes good
  Vector glide;     // the velocity, as integration.h keeps it
  Halfway<Vector> halfway;
  Vector earlier_sum, later_sum;  // what lower points' springs have added in this pass; else 0
  Vector held_force;              // through a substep: gravity, contacts and the external force
  Vector last_position;           // a substep ago, for the true velocity
  Mask is_present, is_free;
  Mask is_touching;  // has met another object or the floor in this step
};

// A point that is free, or has a spring, in some lane.
struct LivePoint {
  Point* point;
  int springs_end;  // its springs follow those of the live point before
};

struct Link {
  Point* far_end;
  float inverse_square;  // of the initial length
  Mask lanes;
};

struct RigidSide {
  Point *a, *b;
  float inverse_square;
  Mask lanes;
};

// A surface cell. Corners run anticlockwise from bottom left; side k joins corners k and k + 1.
struct Cell {
  std::array<Point*, 4> corners;
  std::array<int, 4> surface_points;  // the same, as indices into that list
  int object;
  bool is_robot;
  int row, column;
  Mask lanes, is_surface[4];
};

// A surface cell as one of its corners sees it: the far ends of the two sides that meet there.
struct Wedge {
  const Point *next, *previous;
  Mask lanes;
};
constexpr int kMostWedges = 4 * kLanes;  // at one point

// A corner of a surface cell.
struct SurfacePoint {
  Point* point;
  int object;
  bool is_robot;
  int first_wedge, wedge_count;
  Mask lanes;
};

struct Group {
  ConstantsOf<Lanes> constants;
  float cell_size;
  // Near each lane's robot, so that float32 resolves it as finely at the end of a course as at the
  // start.
  Vector origin;

  std::vector<Point> points;            // one for each slot of the state
  std::vector<Vector> external_forces;  // the same, or none at all
  std::vector<LivePoint> live_points;
  std::vector<Link> links;
  std::vector<Spring<Lanes>> springs;  // one for each link; 0 in the lanes that lack it
  std::vector<RigidSide> rigid_sides;

  std::vector<Cell> cells;
  std::vector<SurfacePoint> surface_points;
  std::vector<Wedge> wedges;
  Lanes robot_cells;  // how many

  Mask is_unstable, has_blown_up;
  Lanes squared_sink_depth;

  // What a point's held force is before any contact.
  EVOGYM_INLINE Vector steady_force(const Point& point) const {
    const Vector weight{0.f, -constants.gravity};
    return external_forces.empty() ? weight : weight + external_forces[&point - points.data()];
  }
};

}  // namespace evogym::fast
