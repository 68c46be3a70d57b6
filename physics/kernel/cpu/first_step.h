// The first step of a fast episode, which the exact kernel takes. common/spawn.h says why.
#pragma once

#include <algorithm>
#include <vector>

#include "common/slots.h"
#include "common/spawn.h"
#include "exact/step.h"
#include "fast/interface.h"

namespace evogym {

// Holds memory from one call to the next and nothing else.
class FirstStepper {
 public:
  void step(LaneJob& job, Method method) {
    const Lattice lattice(job.tables.terrain.cell_size);
    const auto on_lattice = [&](PairRow<float> p) {
      return Row{lattice.widen(p.x), lattice.widen(p.y)};
    };
    const auto as_it_is = [](PairRow<float> p) { return Row{p.x, p.y}; };
    convert(job.before.positions, positions_, on_lattice);
    convert(job.before.velocities, velocities_, as_it_is);
    convert(job.before.true_velocities, true_velocities_, as_it_is);
    convert(job.drive.forces, forces_, as_it_is);
    convert(job.tables.terrain.points, terrain_points_, on_lattice);
    const Tables<double> tables = compact(job.tables, job.drive.goals, lattice);

    const Motion<const Row> before{view(positions_), view(velocities_), view(true_velocities_)};
    const int64_t slots = positions_.size();
    const Motion<Row> after{
        {positions_.data(), slots}, {velocities_.data(), slots}, {true_velocities_.data(), slots}};
    std::fill_n(job.touching.rows, slots, false);
    job.report =
        stepper_.step(tables, before, {view(goals_), view(forces_)}, method, after, job.touching);

    for (int64_t p = 0; p < slots; ++p) {
      job.after.positions[p] = {lattice.narrow(positions_[p].x), lattice.narrow(positions_[p].y)};
      job.after.velocities[p] = {float(velocities_[p].x), float(velocities_[p].y)};
      job.after.true_velocities[p] = {float(true_velocities_[p].x), float(true_velocities_[p].y)};
    }
  }

 private:
  using Row = PairRow<double>;

  template <typename Entry>
  static Table<const Entry> view(const std::vector<Entry>& entries) {
    return {entries.data(), static_cast<int64_t>(entries.size())};
  }

  template <typename Widen>
  static void convert(Table<const PairRow<float>> table, std::vector<Row>& rows, Widen widen) {
    rows.resize(table.size);
    std::transform(table.rows, table.rows + table.size, rows.begin(), widen);
  }

  Tables<double> compact(const SlotTables& slots, Table<const float> goals,
                         const Lattice& lattice) {
    std::copy_n(slots.constants, kConstantCount, constants_);
    points_.clear();
    point_rows_.assign(slots.points.size, kAbsent);
    for (int32_t p = 0; p < slots.points.size; ++p) {
      if (checked_index(slots.points[p], kPinnedPoint + 1, "bad point") == kAbsentPoint) continue;
      point_rows_[p] = points_.size();
      points_.push_back({p, slots.points[p] == kPinnedPoint, slots.points[p] == kPinnedPoint});
    }
    masses_.assign(points_.size(), {1, 1});
    const auto point_row = [&](int32_t p) {
      return point_rows_[checked_index(p, slots.points.size, "bad point index")];
    };

    springs_.clear();
    spring_values_.clear();
    spring_rows_.assign(slots.springs.size, kAbsent);
    goals_.resize(goals.size);
    for (int32_t s = 0; s < slots.springs.size; ++s) {
      if (slots.springs[s].a == kAbsent) continue;
      const auto [stiffness, length] = slots.spring_values[s];
      spring_rows_[s] = springs_.size();
      springs_.push_back({s, point_row(slots.springs[s].a), point_row(slots.springs[s].b)});
      spring_values_.push_back({stiffness, lattice.widen_length(length)});
      goals_[s] = double{goals[s]} / length * spring_values_.back().length;
    }

    rigid_sides_.clear();
    for (int64_t i = 0; i < slots.rigid_sides.size; ++i) {
      if (const int32_t s = slots.rigid_sides[i]; s != kAbsent) {
        rigid_sides_.push_back(
            spring_rows_[checked_index(s, slots.springs.size, "bad rigid side")]);
      }
    }

    cells_.clear();
    for (int64_t c = 0; c < slots.cells.size; ++c) {
      if (slots.cells[c].surface_sides == 0) continue;
      for (int32_t& corner : cells_.emplace_back(slots.cells[c]).corners)
        corner = point_row(corner);
    }

    const Counts counts{int32_t(points_.size()), int32_t(springs_.size()),
                        int32_t(rigid_sides_.size()), int32_t(cells_.size())};
    const Terrain<float>& terrain = slots.terrain;
    return {constants_,
            counts,
            view(points_),
            view(masses_),
            view(springs_),
            view(spring_values_),
            view(rigid_sides_),
            view(cells_),
            {view(terrain_points_), terrain.cells, terrain.lookup, terrain.columns, terrain.rows,
             terrain.cell_size}};
  }

  Stepper stepper_;
  double constants_[kConstantCount];
  std::vector<Row> positions_, velocities_, true_velocities_, forces_, masses_, terrain_points_;
  std::vector<double> goals_;
  std::vector<PointRow> points_;
  std::vector<SpringRow> springs_;
  std::vector<SpringValueRow<double>> spring_values_;
  std::vector<int32_t> rigid_sides_, point_rows_, spring_rows_;  // the last two for each slot
  std::vector<CellRow> cells_;
};

}  // namespace evogym
