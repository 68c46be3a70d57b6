// Stage 1: contact forces, and the two things measured on the same positions: sink depth and
// instability. contact.py is the readable twin of this file.
#pragma once

#include <limits>

#include "candidates.h"
#include "common/forces.h"
#include "common/geometry.h"

namespace evogym::fast {

EVOGYM_INLINE Vector true_velocity(const Point& point, Lanes rate) {
  return rate * (point.position - point.last_position);
}

// The two kinds of point that may lie in a cell. Each has wedges: the surface cells that meet at
// it.

struct MovingGuest {
  Point& point;
  const Wedge* wedges;
  int wedge_count;

  MovingGuest(const SurfacePoint& corner, const Group& group)
      : point(*corner.point),
        wedges(&group.wedges[corner.first_wedge]),
        wedge_count(corner.wedge_count) {}
  EVOGYM_INLINE Mask has_wedge(int w) const { return wedges[w].lanes; }
  EVOGYM_INLINE Mask crosses(int w, const SideView<Lanes>& side) const {
    return side.is_crossed_by(wedges[w].next->position - point.position) |
           side.is_crossed_by(wedges[w].previous->position - point.position);
  }
  EVOGYM_INLINE Vector velocity(Lanes rate) const { return true_velocity(point, rate); }
  EVOGYM_INLINE void take(Mask lanes, Vector force) const {
    point.held_force = point.held_force + select(lanes, force, Vector{0.f, 0.f});
  }
};

struct TerrainGuest {
  Lanes cells;
  float cell_size;
  static constexpr int wedge_count = 4;

  EVOGYM_INLINE Mask has_wedge(int k) const { return has_bit(cells, k); }
  // Corner k of a square has its sides to the right if it is a left one, and upward if a lower one.
  EVOGYM_INLINE Mask crosses(int k, const SideView<Lanes>& side) const {
    return side.is_crossed_by({k == 0 || k == 3 ? cell_size : -cell_size, 0.f}) |
           side.is_crossed_by({0.f, k < 2 ? cell_size : -cell_size});
  }
  EVOGYM_INLINE Vector velocity(Lanes) const { return {0.f, 0.f}; }
  EVOGYM_INLINE void take(Mask, Vector) const {}
};

class Contacts {
 public:
  explicit Contacts(Group& group) : group_(group), rate_(1.f / group.constants.dt) {}

  __attribute__((noinline)) void in_moving_cells(const Candidates& candidates) {
    int g = 0, s = 0;
    for (const Candidates::Host& host : candidates.hosts) {
      const Cell& cell = *host.cell;
      const Box box = box_of(cell);
      for (; g < host.guests_end; ++g) {
        const auto& [corner, lanes] = candidates.guests[g];
        const Mask is_near = lanes & box.holds(corner->point->position);
        if (any(is_near)) try_moving_guest(*corner, cell, is_near);
      }
      for (; s < host.static_guests_end; ++s) {
        const StaticCorner& corner = candidates.static_guests[s].entry;
        const Mask is_near = cell.lanes & box.holds(corner.position);
        if (any(is_near)) try_static_guest(corner, cell, is_near);
      }
    }
  }

  __attribute__((noinline)) void in_static_cells(const Candidates& candidates) {
    for (const auto& [cell, lanes, corner] : candidates.static_hosts) {
      Point& point = *corner->point;
      const Mask is_inside = cell.box.holds(point.position);
      if (!any(is_inside)) continue;
      point.is_touching |= is_inside;
      const Vector low = cell.box.low - point.position, high = cell.box.high - point.position;
      const CellSight<Lanes> sight{{low, {high.x, low.y}, high, {low.x, high.y}}};
      Mask sides[4];
      for (int k = 0; k < 4; ++k) sides[k] = is_inside & has_bit(cell.sides, k);
      resolve(MovingGuest(*corner, group_), sight, sides, nullptr, false, corner->is_robot);
    }
  }

 private:
  static EVOGYM_INLINE CellSight<Lanes> seen_from(Vector position, const Cell& cell) {
    return {{cell.corners[0]->position - position, cell.corners[1]->position - position,
             cell.corners[2]->position - position, cell.corners[3]->position - position}};
  }

  EVOGYM_INLINE void try_moving_guest(const SurfacePoint& corner, const Cell& cell, Mask is_near) {
    const CellSight<Lanes> sight = seen_from(corner.point->position, cell);
    const Mask is_inside = is_near & sight.holds_point();
    if (!any(is_inside)) return;
    const bool is_own = corner.object == cell.object;
    if (!is_own) corner.point->is_touching |= is_inside;
    Mask sides[4];
    for (int k = 0; k < 4; ++k) sides[k] = is_inside & cell.is_surface[k];
    resolve(MovingGuest(corner, group_), sight, sides, &cell, is_own, corner.is_robot && !is_own);
  }

  EVOGYM_INLINE void try_static_guest(const StaticCorner& corner, const Cell& cell, Mask is_near) {
    const CellSight<Lanes> sight = seen_from(corner.position, cell);
    const Mask is_inside = is_near & sight.holds_point();
    if (!any(is_inside)) return;
    Mask sides[4];
    for (int k = 0; k < 4; ++k) sides[k] = is_inside & cell.is_surface[k];
    resolve(TerrainGuest{corner.cells, group_.cell_size}, sight, sides, &cell, false, false);
  }

  // Each wedge takes the nearest of the `untried` sides that it crosses: most often the first that
  // is tried. `host` is null for a static cell.
  template <typename Guest>
  EVOGYM_INLINE void resolve(const Guest& guest, const CellSight<Lanes>& sight, Mask (&untried)[4],
                             const Cell* host, bool is_own, bool counts_as_sinking) {
    Lanes squared_distances[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) squared_distances[k] = sight.side(k).squared_distance();
    Mask undecided[kMostWedges];
    Mask is_open = untried[0] | untried[1] | untried[2] | untried[3];
    for (bool is_first = true; any(is_open); is_first = false) {
      Lanes nearest = std::numeric_limits<float>::infinity();
      SideView<Lanes> side = sight.side(0);
      Mask is_chosen[4], is_taken{};
#pragma GCC unroll 4
      for (int k : kSidesByRank) {
        is_chosen[k] = untried[k] & is_open & (squared_distances[k] < nearest);
        nearest = select(is_chosen[k], squared_distances[k], nearest);
        side = {select(is_chosen[k], sight.side(k).start, side.start),
                select(is_chosen[k], sight.side(k).end, side.end)};
      }
#pragma GCC unroll 4
      for (int rank = 3; rank >= 0; --rank) {
        const int k = kSidesByRank[rank];
        is_chosen[k] &= !is_taken;
        is_taken |= is_chosen[k];
        untried[k] &= !is_chosen[k];
      }
      if (is_first && counts_as_sinking) {
        Lanes& deepest = group_.squared_sink_depth;
        deepest = select(is_taken, max(nearest, deepest), deepest);
      }

      Lanes takers = 0.f;
      is_open = Mask{};
      for (int w = 0; w < guest.wedge_count; ++w) {
        Mask seeks = is_taken & (is_first ? guest.has_wedge(w) : undecided[w]);
        if (any(seeks)) {
          const Mask crosses = seeks & guest.crosses(w, side);
          takers = select(crosses, takers + 1.f, takers);
          seeks &= !crosses;
        }
        undecided[w] = seeks;
        is_open |= seeks;
      }
      is_open &= untried[0] | untried[1] | untried[2] | untried[3];
      if (any(takers > 0.f)) push_out(guest, side, takers, is_chosen, host, is_own);
    }
  }

  template <typename Guest>
  EVOGYM_INLINE void push_out(const Guest& guest, const SideView<Lanes>& side, Lanes takers,
                              const Mask (&is_chosen)[4], const Cell* host, bool is_own) {
    const Mask is_pushed = takers > 0.f;
    const Lanes times = takers * (is_own ? 2.f : 1.f);
    const Lanes inverse_length = 1.f / sqrt(dot(side.along(), side.along()));
    const Vector velocity = guest.velocity(rate_);
    const Lanes depth = select(is_pushed, abs(side.area()) * inverse_length, 0.f);
    const Push<Lanes, Vector> push(
        group_.constants, select(is_pushed, inverse_length, 0.f) * side.along(), depth, velocity);
    guest.take(is_pushed, times * push.on_point(velocity));
    if (!host) return;
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      const Mask is_end = is_pushed & (is_chosen[k] | is_chosen[(k + 3) % 4]);
      if (!any(is_end)) continue;
      Point& end = *host->corners[k];
      const Vector force = push.against_end(true_velocity(end, rate_));
      end.held_force = end.held_force - select(is_end, 0.5f * times * force, Vector{0.f, 0.f});
      if (!is_own) end.is_touching |= is_end;
    }
  }

  Group& group_;
  const Lanes rate_;
};

inline void add_contact_forces(const Candidates& candidates, Group& group) {
  Contacts contacts(group);
  contacts.in_moving_cells(candidates);
  contacts.in_static_cells(candidates);
}

// The robot has folded onto itself: ordered pairs of distant cells that touch outnumber its cells.
inline Mask is_unstable(const Candidates& candidates, const Group& group) {
  Lanes ordered_pairs = 0.f;
  for (const auto& [first, second, lanes] : candidates.folds) {
    const Mask touch = lanes & box_of(*first).touches(box_of(*second));
    ordered_pairs = select(touch, ordered_pairs + 2.f, ordered_pairs);
  }
  return ordered_pairs > group.robot_cells;
}

}  // namespace evogym::fast
