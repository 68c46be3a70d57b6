// Stage 1: contact forces, and the two things measured on the same positions: sink depth and
// instability. contact.py is the readable twin of this file.
//
// A thread resolves each candidate. Then each cell sums its candidates' forces, and later each
// point those of its cells. Nothing is scattered, so every sum has one order.
#pragma once

#include "candidates.h"
#include "common/forces.h"
#include "common/geometry.h"

namespace evogym::team {

// A cell of a candidate, moving or static. Corners count round, so corner 4 is corner 0.
template <typename World>
class AnyCell {
 public:
  using Vector = typename World::Vector;

  EVOGYM_INLINE AnyCell(const World& world, int32_t index) : world_(world), index_(index) {}

  EVOGYM_INLINE Vector position(int k) const {
    return is_static() ? static_point(world_, row().corners[k & 3]) : point(k).position;
  }
  EVOGYM_INLINE Vector velocity(int k) const {
    return is_static() ? Vector{0, 0} : point(k).true_velocity;
  }
  EVOGYM_INLINE int sides() const { return is_static() ? row().surface_sides : cell().sides; }
  EVOGYM_INLINE int32_t object() const { return is_static() ? -1 : cell().object; }
  EVOGYM_INLINE bool is_robot() const { return !is_static() && cell().is_robot; }

 private:
  EVOGYM_INLINE bool is_static() const { return index_ < 0; }
  EVOGYM_INLINE const auto& cell() const { return world_.cells[index_]; }
  EVOGYM_INLINE const auto& point(int k) const { return world_.points[cell().points[k & 3]]; }
  EVOGYM_INLINE const TerrainCellRow& row() const {
    return world_.source[world_.source.launch.terrain_cells][~index_];
  }

  const World& world_;
  int32_t index_;
};

// The side through which a point came into a cell.
template <typename Real>
struct Entrance {
  int index = kNoCorner;  // if it crosses none
  SideView<Real> side{};
  Real squared_depth = infinity();  // to the nearest surface side, crossed or not

  // `next` and `previous` lead from the point along the two sides of its own cell.
  EVOGYM_INLINE Entrance(const CellSight<Real>& sight, int sides, Pair<Real> next,
                         Pair<Real> previous) {
    Real nearest = infinity();
    EVOGYM_UNROLL
    for (int rank = 0; rank < 4; ++rank) {
      const int k = kSidesByRank[rank];
      if (!(sides >> k & 1)) continue;
      const SideView<Real> view = sight.side(k);
      const Real distance = view.squared_distance();
      squared_depth = min(distance, squared_depth);
      if (distance < nearest && (view.is_crossed_by(next) || view.is_crossed_by(previous))) {
        nearest = distance, index = k, side = view;
      }
    }
  }
};

// Returns whether the corner lies in the cell.
template <typename World, typename Real>
EVOGYM_INLINE bool resolve(const World& world, Candidate<Real>& candidate) {
  const AnyCell<World> guest(world, candidate.guest), host(world, candidate.host);
  const int corner = candidate.corner;
  candidate.pushed = kNoCorner, candidate.touched = 0, candidate.squared_sink_depth = 0;
  const Pair<Real> point = guest.position(corner);
  const Pair<Real> a = host.position(0), b = host.position(1);
  const Pair<Real> c = host.position(2), d = host.position(3);
  const CellSight<Real> sight{{a - point, b - point, c - point, d - point}};
  if (!BoxOf<Real>::around(a, b, c, d).holds(point) || !sight.holds_point()) return false;

  const Entrance<Real> entrance(sight, host.sides(), guest.position(corner + 1) - point,
                                guest.position(corner + 3) - point);
  const bool is_own = guest.object() == host.object();
  if (candidate.is_for_guest && !is_own) {
    candidate.touched = 1 << corner;
    if (guest.is_robot() && (host.sides() & 15))
      candidate.squared_sink_depth = entrance.squared_depth;
  }
  if (entrance.index == kNoCorner) return true;

  const Pair<Real> along = entrance.side.along(), velocity = guest.velocity(corner);
  const Real inverse_length = 1 / sqrt(dot(along, along)), times = is_own ? 2 : 1;
  const Push<Real, Pair<Real>> push(world.header.constants, inverse_length * along,
                                    abs(entrance.side.area()) * inverse_length, velocity);
  if (candidate.is_for_guest) {
    candidate.pushed = corner;
    candidate.forces[0] = times * push.on_point(velocity), candidate.forces[1] = {0, 0};
    return true;
  }
  const int start = candidate.pushed = entrance.index;
  for (int end = 0; end < 2; ++end) {
    candidate.forces[end] = -times / 2 * push.against_end(host.velocity(start + end));
  }
  if (!is_own) candidate.touched = 1 << start | 1 << ((start + 1) & 3);
  return true;
}

// Adds what cell c's candidates among the `count` from number `first` on have found.
template <typename World>
EVOGYM_INLINE void collect(const World& world, int c, int first, int count) {
  auto& cell = world.cells[c];
  const int begin = candidates_begin(world, c) - first, end = cell.candidates_end - first;
  EVOGYM_NO_UNROLL
  for (int slot = begin < 0 ? 0 : begin; slot < end && slot < count; ++slot) {
    const auto& candidate = world.candidates[slot];
    if (candidate.touched) {
      cell.touched |= candidate.touched;
      cell.squared_sink_depth = max(candidate.squared_sink_depth, cell.squared_sink_depth);
    }
    if (candidate.pushed == kNoCorner) continue;
    for (int i = 0; i < 2; ++i) {
      auto& force = cell.forces[(candidate.pushed + i) & 3];
      force = force + candidate.forces[i];
    }
  }
}

// Returns whether it has set the cells' forces. If not, there are none.
template <typename Team, typename World>
EVOGYM_INLINE bool find_contact_forces(Team& team, const World& world, Findings& findings) {
  const int room = room_for_candidates(world.source.launch.slots), cells = world.counts.cells;
  bool has_forces = false;
  for (int first = 0; first < findings.candidates; first += room) {
    const int count = findings.candidates - first < room ? findings.candidates - first : room;
    if (!findings.are_listed) {
      team.each(cells, [&](int c) { list_candidates(world, c, first, room); });
    }
    if (!team.any(count, [&](int i) { return resolve(world, world.candidates[i]); })) continue;
    team.each(cells, [&](int c) {
      if (!has_forces) {
        for (auto& force : world.cells[c].forces) force = {0, 0};
      }
      collect(world, c, first, count);
    });
    has_forces = true;
  }
  findings.are_listed = findings.candidates <= room;
  return has_forces;
}

// A robot has folded onto itself: ordered pairs of distant cells that touch outnumber its cells.
template <typename Team, typename World>
EVOGYM_INLINE bool is_unstable(Team& team, const World& world) {
  team.each(world.header.robot_cells_end, [&](int c) {
    count_folds(world, c, [&](const auto& cell, const auto& other) {
      return world.box_of(cell).touches(world.box_of(other));
    });
  });
  return team.any(1, [&](int) { return has_too_many_folds(world); });
}

template <typename World>
EVOGYM_INLINE auto sink_depth(const World& world) {
  typename World::Real deepest = 0;
  EVOGYM_NO_UNROLL
  for (int c = 0; c < world.header.robot_cells_end; ++c) {
    deepest = max(world.cells[c].squared_sink_depth, deepest);
  }
  return sqrt(deepest);
}

}  // namespace evogym::team
