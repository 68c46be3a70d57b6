// One control step of one world, by a team of threads.
//
// Every thread runs all of this. The work is in phases, each of which ends with a barrier:
//
//   team.each(count, work)              work(i) for every i below count, spread over the threads
//   team.any(count, test)               the same, and whether any test(i) was true
//   team.in_levels(ends, levels, work)  work(i) for one level's i after another's, on one warp
//   team.read(value)                    a value that a later phase may overwrite
//
// Within a phase, no i may read or write what another i writes. Between phases a thread reads only
// what stays the same after loading, and writes only its own variables. So all take the same turns.
// block.h has the Team of a GPU, and host/turns.h that of a CPU.
#pragma once

#include "contact.h"
#include "limits.h"
#include "loading.h"
#include "sources.h"

namespace evogym::team {

// Stage 6. Returns whether the candidates have expired.
template <typename Team, typename World>
EVOGYM_INLINE bool end_substep(Team& team, const World& world) {
  return team.any(world.counts.points, [&](int p) {
    auto& point = world.points[p];
    if (!point.is_present) return false;
    const auto rate = world.header.step.velocity_per_glide / 2;
    point.true_velocity = rate * (point.position - point.last_position);
    return has_strayed(point);
  });
}

template <typename Team, typename World>
EVOGYM_INLINE Outcome take_substeps(Team& team, const World& world) {
  if (!load(team, world)) return Outcome::kBadTables;
  Findings findings{};
  bool must_search = true, unstable = false;
  for (int64_t substep = 0; substep < world.source.launch.method.substeps; ++substep) {
    if (must_search) {
      const Outcome outcome = search(team, world, findings);
      if (outcome != Outcome::kStepped) return outcome;
    }
    if (findings.may_fold && !unstable) unstable = is_unstable(team, world);
    advance(team, world, find_contact_forces(team, world, findings));
    limit_lengths(team, world);
    limit_rigid_sides(team, world);
    must_search = end_substep(team, world);
  }
  if (team.any(world.counts.points, [&](int p) { return has_blown_up(world, p); })) {
    return Outcome::kBlownUp;
  }
  store(team, world);
  team.each(1, [&](int) {
    const auto& source = world.source;
    source[source.launch.unstable][0] = unstable;
    source[source.launch.sink_depth][0] = sink_depth(world);
  });
  return Outcome::kStepped;
}

template <typename Team, typename Source>
EVOGYM_INLINE Outcome step_in(uint8_t* memory, const Layout& layout, Team& team, Source source) {
  return take_substeps(team, World<Source>(source, memory, layout));
}

template <typename Team, typename Stored>
EVOGYM_INLINE Outcome step_active(Team& team, const ExactLaunch<Stored>& launch, Place place,
                                  uint8_t* memory) {
  return step_in(memory, launch.layout, team, ExactSource<Stored>{{launch, place}});
}

// A function of its own, so that its registers are not the other steps' concern.
template <typename Team>
EVOGYM_NOINLINE Outcome step_from_spawn(Team& team, const FastLaunch& launch, Place place) {
  return step_in(launch.first_step_scratch[place].rows, launch.first_step_layout, team,
                 SpawnSource{{{launch, place}}});
}

template <typename Team>
EVOGYM_INLINE Outcome step_active(Team& team, const FastLaunch& launch, Place place,
                                  uint8_t* memory) {
  const bool has_set_off = team.any(launch.slots.points, [&](int p) {
    const PairRow<float> velocity = launch.velocities[place][p];
    return velocity.x != 0 || velocity.y != 0;
  });
  if (!has_set_off) return step_from_spawn(team, launch, place);
  return step_in(memory, launch.layout, team, SlotSource<float>{{launch, place}});
}

// A world that has blown up keeps its state. So does one with bad tables, and since a GPU has no
// way to raise an error, it is reported alike.
template <typename Team, typename Launch>
EVOGYM_INLINE Outcome step_world(Team& team, const Launch& launch, Place place, uint8_t* memory) {
  leave_unchanged(team, launch, place);
  if (!launch.active[place][0]) return Outcome::kStepped;
  const Outcome outcome = step_active(team, launch, place, memory);
  if (outcome != Outcome::kStepped) team.each(1, [&](int) { launch.non_finite[place][0] = true; });
  return outcome;
}

// On the host, once the slots are known.
template <typename Stored>
void lay_out(ExactLaunch<Stored>& launch) {
  launch.layout = layout_for<double>(launch.slots);
}
inline void lay_out(FastLaunch& launch) {
  launch.layout = layout_for<float>(launch.slots);
  launch.first_step_layout = layout_for<double>(launch.slots);
}

}  // namespace evogym::team
