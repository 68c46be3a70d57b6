// One control step of one world, called straight from Python: no JAX, no threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <type_traits>

#include "common/tables.h"

namespace evogym {

// A spring whose goal is its initial length times the mean of two actions, which may be the same.
struct DrivenSpring {
  int32_t spring, first_action, second_action;
};

// As direct.py lays it out: each table is an address and a count of rows.
struct DirectWorld {
  Table<const double> constants;
  Table<const Counts> counts;
  Table<const PointRow> points;
  Table<const PairRow<double>> masses;
  Table<const SpringRow> springs;
  Table<const SpringValueRow<double>> spring_values;
  Table<const int32_t> rigid_sides;
  Table<const CellRow> cells;
  Table<const PairRow<double>> terrain_points;
  Table<const TerrainCellRow> terrain_cells;
  Table<const int32_t> terrain_lookup;  // its count is that of the columns
  Table<const DrivenSpring> driven;
  Table<const double> actions, initial_lengths;
  Table<double> goals;
  Table<PairRow<double>> motion, spare_motion;  // positions, velocities, true velocities
  Table<bool> touching;
  int64_t terrain_rows, substeps, uses_euler;
  double cell_size;
};

enum Outcome { kStepped, kUnstable, kNonFinite, kFailed };  // as in direct.py

// A Stepper is as in exact/step.h.
template <typename Stepper>
Outcome step_directly(const DirectWorld& world) try {
  for (int64_t row = 0; row < world.driven.size; ++row) {
    const auto [spring, first, second] = world.driven[row];
    world.goals[spring] =
        world.initial_lengths[spring] * ((world.actions[first] + world.actions[second]) / 2);
  }
  const Terrain<double> terrain{world.terrain_points,      world.terrain_cells,
                                world.terrain_lookup.rows, world.terrain_lookup.size,
                                world.terrain_rows,        world.cell_size};
  const Tables<double> tables{world.constants.rows, world.counts[0], world.points,
                              world.masses,         world.springs,   world.spring_values,
                              world.rigid_sides,    world.cells,     terrain};
  const Drive<double> drive{{world.goals.rows, world.goals.size}, {nullptr, 0}};
  const int64_t points = world.motion.size / 3;
  const auto motion_in = [points](auto* rows) {
    return Motion<std::remove_pointer_t<decltype(rows)>>{
        {rows, points}, {rows + points, points}, {rows + 2 * points, points}};
  };
  thread_local Stepper stepper;
  const auto step_from = [&](const PairRow<double>* start, int64_t substeps) {
    return stepper.step(tables, motion_in(start), drive, {substeps, world.uses_euler != 0},
                        motion_in(world.motion.rows), world.touching);
  };

  std::copy_n(world.motion.rows, world.motion.size, world.spare_motion.rows);
  const Report report = step_from(world.spare_motion.rows, world.substeps);
  if (report.non_finite) return kNonFinite;
  if (!report.unstable) return kStepped;
  // EvoGym leaves a step after its first unstable substep, and goes on from there.
  const PairRow<double>* start = world.spare_motion.rows;
  for (int64_t taken = 0; taken < world.substeps && !step_from(start, 1).unstable; ++taken) {
    start = world.motion.rows;
  }
  return kUnstable;
} catch (const BadInput&) {
  return kFailed;
} catch (const std::bad_alloc&) {
  return kFailed;
}

}  // namespace evogym
