// From the tables to a World and back. Every index is checked here or in candidates.h before use.
#pragma once

#include "memory.h"

namespace evogym::team {

template <typename Team, typename Stored>
EVOGYM_INLINE void leave_unchanged(Team& team, const CommonArrays<Stored>& launch, Place place) {
  team.each(1, [&](int) {
    launch.unstable[place][0] = launch.non_finite[place][0] = false;
    launch.sink_depth[place][0] = 0;
  });
  team.each(launch.slots.points, [&](int p) {
    launch.new_positions[place][p] = launch.positions[place][p];
    launch.new_velocities[place][p] = launch.velocities[place][p];
    launch.new_true_velocities[place][p] = launch.true_velocities[place][p];
    launch.touching[place][p] = false;
  });
}

template <typename World>
EVOGYM_INLINE void load_constants(const World& world) {
  using Real = typename World::Real;
  Real* const numbers = reinterpret_cast<Real*>(&world.header.constants);
  const auto stored = world.source[world.source.launch.constants];
  for (int i = 0; i < kConstantCount; ++i) numbers[i] = stored[i];
  world.header.step = TimeStep<Real>(world.header.constants);
}

// This and the next three return whether their row is sound.
template <typename World>
EVOGYM_INLINE bool load_point(const World& world, int p) {
  using Vector = typename World::Vector;
  const auto& source = world.source;
  const auto entry = source.point(p);
  if (!entry.is_sound || !is_below(entry.source, source.launch.slots.points)) return false;
  const auto velocity = source[source.launch.velocities][entry.source];
  const auto true_velocity = source[source.launch.true_velocities][entry.source];
  auto& point = world.points[p];
  point.position = world.widen(source[source.launch.positions][entry.source]);
  point.glide = world.header.step.glide_per_velocity * Vector{velocity.x, velocity.y};
  point.true_velocity = {true_velocity.x, true_velocity.y};
  if constexpr (World::kIsFast) {
    point.rounding = {0, 0};
  } else {
    point.inverse_mass = {1 / entry.mass.x, 1 / entry.mass.y};
  }
  point.rigid_levels = 0;
  point.is_present = entry.is_present;
  point.is_free_in_x = entry.is_free_in_x, point.is_free_in_y = entry.is_free_in_y;
  point.was_under_floor = false;
  return true;
}

template <typename World>
EVOGYM_INLINE bool is_point(const World& world, int32_t p) {
  return is_below(p, world.counts.points) && world.points[p].is_present;
}

template <typename World>
EVOGYM_INLINE bool load_link(const World& world, int s) {
  const auto& source = world.source;
  const SpringRow row = source.spring(s);
  auto& link = world.links[s];
  link.points[0] = row.a, link.points[1] = row.a == kAbsent ? kAbsent : row.b;
  if (row.a == kAbsent) return true;
  if (!is_below(row.source, source.launch.slots.springs)) return false;
  const auto values = source[source.launch.spring_values][s];
  const auto length = source.widen_length(values.length);
  link.spring.stiffness = values.stiffness;
  link.spring.goal = source.widen_goal(source[source.launch.goals][row.source], values.length);
  world.inverse_squares[s] = 1 / (length * length);
  return is_point(world, row.a) && is_point(world, row.b) && row.a != row.b;
}

template <typename World>
EVOGYM_INLINE bool load_cell(const World& world, int c) {
  const CellRow row = world.source[world.source.launch.cells][c];
  auto& cell = world.cells[c];
  cell.sides = row.surface_sides & 15;
  cell.is_robot = cell.sides && row.is_robot;
  cell.object = row.object, cell.row = row.row, cell.column = row.column;
  cell.squared_sink_depth = 0, cell.touched = 0;
  bool is_sound = !cell.sides || row.object >= 0;
  for (int k = 0; k < 4; ++k) {
    cell.points[k] = cell.sides ? row.corners[k] : kAbsent;
    is_sound &= !cell.sides || is_point(world, row.corners[k]);
  }
  return is_sound;
}

template <typename World>
EVOGYM_INLINE bool load_rigid_side(const World& world, int i) {
  const int32_t s = world.source[world.source.launch.rigid_sides][i];
  world.rigid_entries[i].link = s;
  world.level_ends[i] = 0;
  return s == kAbsent || (is_below(s, world.counts.springs) && world.links[s].points[0] != kAbsent);
}

// Gives each side the earliest level after those of the sides before it at its two points, which
// keeps the order wherever that matters. A body's own levels are far fewer than its grid's.
template <typename World>
EVOGYM_INLINE void lay_out_rigid_levels(const World& world) {
  int count = 0, levels = 0;
  EVOGYM_NO_UNROLL
  for (int i = 0; i < world.counts.rigid_sides; ++i) {
    const int32_t s = world.rigid_entries[i].link;
    if (s == kAbsent) continue;
    int32_t &at_a = world.points[world.links[s].points[0]].rigid_levels,
            &at_b = world.points[world.links[s].points[1]].rigid_levels;
    const int32_t level = at_a > at_b ? at_a : at_b;
    at_a = at_b = level + 1;
    levels += level == levels;
    world.rigid_entries[count++] = {s, level};
    ++world.level_ends[level];
  }
  EVOGYM_NO_UNROLL
  for (int level = 0, begin = 0; level < levels; ++level) {
    const int32_t width = world.level_ends[level];
    world.level_ends[level] = begin;
    begin += width;
  }
  EVOGYM_NO_UNROLL
  for (int i = 0; i < count; ++i) {
    const RigidEntry entry = world.rigid_entries[i];
    world.rigid_links[world.level_ends[entry.level]++] = entry.link;
  }
  world.header.rigid_levels = levels;
}

// The origin is a multiple of 1/2 below and left of the robot. Taking it from a larger float is
// exact, so that every tie between the robot and what it stands on is kept.
template <typename World>
EVOGYM_INLINE void find_robots(const World& world) {
  using Real = typename World::Real;
  const Real far = kLargestCoordinate;
  typename World::Vector lowest{far, far};
  int end = 0;
  EVOGYM_NO_UNROLL
  for (int c = 0; c < world.counts.cells; ++c) {
    if (!world.cells[c].is_robot) continue;
    lowest = min(world.points[world.cells[c].points[0]].position, lowest);
    end = c + 1;
  }
  const auto round_down = [far](Real x) { return x > 0 && x < far ? Real(int(2 * x)) / 2 : 0; };
  world.header.origin = {round_down(lowest.x), round_down(lowest.y)};
  world.header.robot_cells_end = end;
}

template <typename Row>
EVOGYM_INLINE Span span_of(const Row* rows, int count, int run) {
  Span span{0x7fffffff, kAbsent};
  EVOGYM_NO_UNROLL
  for (int i = run * kSpanLength; i < (run + 1) * kSpanLength && i < count; ++i) {
    for (const int32_t p : rows[i].points) {
      if (p != kAbsent && p < span.lowest) span.lowest = p;
      if (p > span.highest) span.highest = p;
    }
  }
  return span;
}

// Chains the rows that have point p, and returns the first entry. Each point looks for its own,
// so that no two threads write to one place.
template <typename Row>
EVOGYM_INLINE int32_t chain(Row* rows, int count, const Span* spans, int p) {
  int32_t first = kEndOfChain;
  EVOGYM_NO_UNROLL
  for (int run = 0; run * kSpanLength < count; ++run) {
    if (p < spans[run].lowest || p > spans[run].highest) continue;
    EVOGYM_NO_UNROLL
    for (int i = run * kSpanLength; i < (run + 1) * kSpanLength && i < count; ++i) {
      for (int k = 0; k < Row::kPoints; ++k) {
        if (rows[i].points[k] != p) continue;
        rows[i].next[k] = first;
        first = Row::kPoints * i + k;
      }
    }
  }
  return first;
}

// Returns false if the tables do not describe a world.
template <typename Team, typename World>
EVOGYM_INLINE bool load(Team& team, const World& world) {
  const Counts &counts = world.counts, &slots = world.source.launch.slots;
  if (!is_below(counts.points, slots.points + 1) || !is_below(counts.springs, slots.springs + 1) ||
      !is_below(counts.rigid_sides, slots.rigid_sides + 1) ||
      !is_below(counts.cells, slots.cells + 1)) {
    return false;
  }
  team.each(1, [&](int) { load_constants(world); });
  if (team.any(counts.points, [&](int p) { return !load_point(world, p); }) ||
      team.any(counts.springs, [&](int s) { return !load_link(world, s); }) ||
      team.any(counts.cells, [&](int c) { return !load_cell(world, c); }) ||
      team.any(counts.rigid_sides, [&](int i) { return !load_rigid_side(world, i); })) {
    return false;
  }

  // Threads 0 and kWarp are in different warps, so these two run side by side.
  team.each(kWarp + 1, [&](int i) {
    if (i == 0) lay_out_rigid_levels(world);
    if (i == kWarp) find_robots(world);
  });
  const int link_runs = runs_in(counts.springs, kSpanLength);
  team.each(link_runs + runs_in(counts.cells, kSpanLength), [&](int run) {
    world.spans[run] = run < link_runs ? span_of(world.links, counts.springs, run)
                                       : span_of(world.cells, counts.cells, run - link_runs);
  });
  team.each(counts.points, [&](int p) {
    auto& point = world.points[p];
    point.first_link = chain(world.links, counts.springs, world.spans, p);
    point.first_cell = chain(world.cells, counts.cells, world.spans + link_runs, p);
    point.position = point.position - world.origin();
  });
  return true;
}

// Over what `leave_unchanged` wrote.
template <typename Team, typename World>
EVOGYM_INLINE void store(Team& team, const World& world) {
  const auto& source = world.source;
  const auto& launch = source.launch;
  team.each(world.counts.points, [&](int p) {
    const auto& point = world.points[p];
    if (!point.is_present) return;
    const int32_t slot = source.point(p).source;
    const auto position = point.position + world.origin();
    const auto velocity = world.header.step.velocity_per_glide * point.glide;
    auto &new_position = source[launch.new_positions][slot],
         &new_velocity = source[launch.new_velocities][slot],
         &new_true_velocity = source[launch.new_true_velocities][slot];
    if (point.is_free_in_x) new_position.x = source.narrow(position.x), new_velocity.x = velocity.x;
    if (point.is_free_in_y) new_position.y = source.narrow(position.y), new_velocity.y = velocity.y;
    new_true_velocity.x = point.true_velocity.x, new_true_velocity.y = point.true_velocity.y;

    bool is_touching = point.was_under_floor;
    world.for_each_cell(point,
                        [&](const auto& cell, int k) { is_touching |= cell.touched >> k & 1; });
    source[launch.touching][slot] = is_touching;
  });
}

}  // namespace evogym::team
