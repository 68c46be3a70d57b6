// What may touch what. A search lists all that could meet before some point has moved by kLeeway,
// so no contact is ever missed. Each cell's candidates lie together, and always in the same order.
#pragma once

#include "memory.h"

namespace evogym::team {

// World units. Longer means fewer searches but longer lists; the physics does not depend on it.
constexpr float kLeeway = 0.012f;
constexpr int kMostCandidates = 1 << 30;

enum class Outcome { kStepped, kBlownUp, kBadTables };

EVOGYM_INLINE int lowest_bit(uint32_t bits) {
#ifdef __CUDACC_RTC__
  return __ffs(bits) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

template <typename World>
EVOGYM_INLINE bool has_blown_up(const World& world, int p) {
  const typename World::Real largest = kLargestCoordinate;
  const auto position = world.points[p].position + world.origin();
  return world.points[p].is_present && !(abs(position.x) < largest && abs(position.y) < largest);
}

template <typename Real>
EVOGYM_INLINE bool has_strayed(const Point<Real>& point) {
  const Pair<Real> moved = point.position - point.searched_at;
  const Real most = 0.99f * kLeeway;  // less rounding
  return !(abs(moved.x) < most && abs(moved.y) < most);
}

// Calls visit(index) for the moving cells below `end` whose boxes touched `near` at the search.
// The hits of a run are gathered as bits first, so that a warp's threads visit theirs together.
template <typename World, typename Box, typename Visit>
EVOGYM_INLINE void for_each_cell_near(const World& world, const Box& near, int end, Visit visit) {
  EVOGYM_NO_UNROLL
  for (int first = 0; first < end; first += kRunLength) {
    if (!near.touches(world.run_boxes[first / kRunLength])) continue;
    uint32_t hits = 0;
    EVOGYM_NO_UNROLL
    for (int i = 0; i < kRunLength && first + i < end; ++i) {
      hits |= uint32_t{near.touches(world.cells[first + i].box)} << i;
    }
    for (; hits; hits &= hits - 1) visit(first + lowest_bit(hits));
  }
}

// The same for static cells, with their rows. Returns false at an index that is out of range.
template <typename World, typename Box, typename Visit>
EVOGYM_INLINE bool for_each_static_cell_near(const World& world, const Box& near, Visit visit) {
  using Real = typename World::Real;
  const auto& launch = world.source.launch;
  const Real cells_per_unit = 1 / Real(launch.cell_size);
  const auto place = [&](Real x, Real slack, int64_t size) {
    return int(min(max(x * cells_per_unit + slack, Real(0)), Real(int(size))));
  };
  // The slack covers corners that lie a rounding error off the lattice.
  const auto low = near.low + world.origin(), high = near.high + world.origin();
  const int left = place(low.x, -0.01f, launch.terrain_columns);
  const int right = place(high.x, 1.01f, launch.terrain_columns);
  const int bottom = place(low.y, -0.01f, launch.terrain_rows);
  const int top = place(high.y, 1.01f, launch.terrain_rows);
  const auto lookup = world.source[launch.terrain_lookup];
  const auto cells = world.source[launch.terrain_cells];
  EVOGYM_NO_UNROLL
  for (int column = left; column < right; ++column) {
    EVOGYM_NO_UNROLL
    for (int row = bottom; row < top; ++row) {
      const int32_t index = lookup[column * launch.terrain_rows + row];
      if (index < 0) continue;
      if (index >= cells.size) return false;
      const TerrainCellRow cell = cells[index];
      for (const int32_t corner : cell.corners) {
        if (!is_below(corner, launch.terrain_points.size)) return false;
      }
      visit(index, cell);
    }
  }
  return true;
}

template <typename World>
EVOGYM_INLINE auto static_point(const World& world, int32_t index) {
  return world.widen(world.source[world.source.launch.terrain_points][index]) - world.origin();
}

// Calls visit(guest, corner, host) for the candidates that work for cell c. It reads only what the
// search wrote, so it gives the same ones until the next. Returns false for a bad terrain.
template <typename World, typename Visit>
EVOGYM_INLINE bool for_each_candidate(const World& world, int c, Visit visit) {
  using Box = BoxOf<typename World::Real>;
  const auto& cell = world.cells[c];
  if (!cell.sides) return true;
  const auto corner_of = [&](const auto& of, int k) {
    return world.points[of.points[k]].searched_at;
  };
  // Bit k is for this cell's corner k in the other cell, and bit 4 + k the other way round.
  const auto visit_all = [&](uint32_t hits, int32_t other) {
    for (; hits; hits &= hits - 1) {
      const int bit = lowest_bit(hits);
      visit(bit < 4 ? c : other, bit & 3, bit < 4 ? other : c);
    }
  };

  const Box near_moving = cell.box.grown(2 * kLeeway);
  for_each_cell_near(world, near_moving, world.counts.cells, [&](int o) {
    const auto& other = world.cells[o];
    const Box near_other = other.box.grown(2 * kLeeway);
    uint32_t hits = 0;
    for (int k = 0; k < 4; ++k) {
      hits |= (near_other.holds(corner_of(cell, k)) & !other.has(cell.points[k])) << k;
      hits |= (near_moving.holds(corner_of(other, k)) & !cell.has(other.points[k])) << (4 + k);
    }
    visit_all(hits, o);
  });

  const Box near = cell.box.grown(kLeeway);
  return for_each_static_cell_near(world, near, [&](int32_t index, const TerrainCellRow& row) {
    typename World::Vector corners[4];
    for (int k = 0; k < 4; ++k) corners[k] = static_point(world, row.corners[k]);
    const Box near_other =
        Box::around(corners[0], corners[1], corners[2], corners[3]).grown(kLeeway);
    uint32_t hits = 0;
    for (int k = 0; k < 4; ++k) {
      hits |= near_other.holds(corner_of(cell, k)) << k | near.holds(corners[k]) << (4 + k);
    }
    visit_all(hits, ~index);
  });
}

template <typename World>
EVOGYM_INLINE int candidates_begin(const World& world, int c) {
  return c == 0 ? 0 : world.cells[c - 1].candidates_end;
}

// Writes down those of cell c's candidates that there is room for from number `first` on.
template <typename World>
EVOGYM_INLINE void list_candidates(const World& world, int c, int first, int room) {
  int slot = candidates_begin(world, c) - first;
  const int end = world.cells[c].candidates_end - first;
  if (slot == end || slot >= room || end <= 0) return;
  for_each_candidate(world, c, [&](int32_t guest, int corner, int32_t host) {
    if (is_below(slot, room)) {
      auto& candidate = world.candidates[slot];
      candidate.guest = guest, candidate.corner = corner, candidate.host = host;
      candidate.is_for_guest = guest == c;
    }
    ++slot;
  });
}

// Counts the cells of its robot that are far from cell c in the body, and yet `meet` it.
template <typename World, typename Meet>
EVOGYM_INLINE void count_folds(const World& world, int c, Meet meet) {
  auto& cell = world.cells[c];
  const auto are_far = [](int32_t a, int32_t b) { return uint32_t(a) - uint32_t(b) + 1 > 2; };
  int folds = 0;
  if (cell.is_robot) {
    for_each_cell_near(
        world, cell.box.grown(2 * kLeeway), world.header.robot_cells_end, [&](int o) {
          const auto& other = world.cells[o];
          const bool is_far = are_far(cell.row, other.row) || are_far(cell.column, other.column);
          folds += is_far && other.is_robot && other.object == cell.object && meet(cell, other);
        });
  }
  cell.folds = folds;
}

// Whether the folds of some robot outnumber its surface cells, which lie together.
template <typename World>
EVOGYM_INLINE bool has_too_many_folds(const World& world) {
  int32_t object = -1;
  int64_t excess = 0;
  EVOGYM_NO_UNROLL
  for (int c = 0; c < world.header.robot_cells_end; ++c) {
    const auto& cell = world.cells[c];
    if (!cell.is_robot) continue;
    if (cell.object != object) {
      if (excess > 0) return true;
      object = cell.object, excess = 0;
    }
    excess += cell.folds - 1;
  }
  return excess > 0;
}

// What a search has found. Every thread has the same.
struct Findings {
  int candidates;
  bool are_listed;  // all of them, in world.candidates
  bool may_fold;    // enough cells are near each other for a robot to be unstable
};

template <typename Team, typename World>
EVOGYM_INLINE Outcome search(Team& team, const World& world, Findings& findings) {
  using Real = typename World::Real;
  const int points = world.counts.points, cells = world.counts.cells;
  const bool is_blown_up = team.any(points + cells, [&](int i) {
    if (i < points) {
      world.points[i].searched_at = world.points[i].position;
      return has_blown_up(world, i);
    }
    auto& cell = world.cells[i - points];
    cell.box = cell.sides ? world.box_of(cell) : BoxOf<Real>::nowhere();
    const auto size = cell.box.high - cell.box.low;
    return max(size.x, size.y) > Real(kLargestCell);
  });
  if (is_blown_up) return Outcome::kBlownUp;

  team.each(runs_in(cells, kRunLength), [&](int run) {
    auto box = BoxOf<Real>::nowhere();
    EVOGYM_NO_UNROLL
    for (int c = run * kRunLength; c < (run + 1) * kRunLength && c < cells; ++c) {
      box.join(world.cells[c].box);
    }
    world.run_boxes[run] = box;
  });

  // Folds are counted from the next whole warp on, and so beside the candidates.
  const int first_fold = kWarp * runs_in(cells, kWarp);
  const bool is_bad = team.any(first_fold + world.header.robot_cells_end, [&](int i) {
    if (i >= first_fold) count_folds(world, i - first_fold, [](auto&, auto&) { return true; });
    if (i >= cells) return false;
    int count = 0;
    const bool is_sound = for_each_candidate(world, i, [&](int32_t, int, int32_t) { ++count; });
    world.cells[i].candidates_end = count;
    return !is_sound;
  });
  if (is_bad) return Outcome::kBadTables;

  findings.may_fold = team.any(kWarp + 1, [&](int i) {
    if (i == 0) {
      int total = 0;
      EVOGYM_NO_UNROLL
      for (int c = 0; c < cells && total <= kMostCandidates; ++c) {
        world.cells[c].candidates_end = total += world.cells[c].candidates_end;
      }
      world.header.candidates = total;
    }
    return i == kWarp && has_too_many_folds(world);
  });
  findings.candidates = team.read(world.header.candidates);
  findings.are_listed = false;
  return findings.candidates > kMostCandidates ? Outcome::kBlownUp : Outcome::kStepped;
}

}  // namespace evogym::team
