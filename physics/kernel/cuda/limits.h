// Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities.
#pragma once

#include "integrators.h"

namespace evogym::team {

// All springs at once: every length is taken before any point moves.
template <typename Team, typename World>
EVOGYM_INLINE void limit_lengths(Team& team, const World& world) {
  using Real = typename World::Real;
  const auto& constants = world.header.constants;
  const bool is_any_strained = team.any(world.counts.springs, [&](int s) {
    auto& link = world.links[s];
    if (link.points[0] == kAbsent) return false;
    const Band<Real> band(constants.length_limit_strain, constants.length_limit_gain);
    const auto vector = world.vector_of(link);
    const Real square = dot(vector, vector) * world.inverse_squares[s];
    const bool is_strained = band.excludes(square);
    link.earlier = is_strained ? band.share(square) * vector : Pair<Real>{0, 0};
    return is_strained;
  });
  if (!is_any_strained) return;
  team.each(world.counts.points, [&](int p) {
    auto& point = world.points[p];
    if (point.is_present) shift(point, pulls_on(world, point).earlier);
  });
}

// One level after another, each seeing what the last one did. A level's sides share no point.
template <typename Team, typename World>
EVOGYM_INLINE void limit_rigid_sides(Team& team, const World& world) {
  using Real = typename World::Real;
  const auto& constants = world.header.constants;
  const Band<Real> band(constants.rigid_limit_strain, constants.rigid_limit_gain);
  team.in_levels(world.level_ends, world.header.rigid_levels, [&](int i) {
    const int32_t s = world.rigid_links[i];
    auto &a = world.points[world.links[s].points[0]], &b = world.points[world.links[s].points[1]];
    const auto vector = b.position - a.position;
    const Real square = dot(vector, vector) * world.inverse_squares[s];
    if (!band.excludes(square)) return;
    const Real share = band.quick_share(square);
    a.position = mul_add(share, where_free(a, vector), a.position);
    b.position = mul_add(-share, where_free(b, vector), b.position);
  });
}

}  // namespace evogym::team
