// Stages 2 and 3: the pull of springs, and RK4 or symplectic Euler. A thread works out each spring
// once, and then each point gathers the pulls of its own.
#pragma once

#include "memory.h"

namespace evogym::team {

// Of one point at one stage, for any glide.
template <typename World>
struct Acceleration {
  using Vector = typename World::Vector;

  const World& world;
  const Point<typename World::Real>& point;
  Vector pulls;
  typename World::Real rise;  // since the substep began

  EVOGYM_INLINE Vector operator()(Vector glide) const {
    const auto& header = world.header;
    const StageForce<typename World::Real> stage{header.constants, header.step,
                                                 pulls + point.held_force,
                                                 -world.origin().y - point.position.y - rise};
    Vector force = stage(glide);
    if constexpr (!World::kIsFast) {
      force = {force.x * point.inverse_mass.x, force.y * point.inverse_mass.y};
    }
    return {force.x, force.y - header.constants.gravity};
  }
};

template <typename Real>
EVOGYM_INLINE Pair<Real> where_free(const Point<Real>& point, Pair<Real> change) {
  return {point.is_free_in_x ? change.x : 0, point.is_free_in_y ? change.y : 0};
}

template <typename Real>
EVOGYM_INLINE void shift(Point<Real>& point, Pair<Real> by) {
  if constexpr (Forms<Real>::kIsFast) {
    shift_carefully(point.position, point.rounding, by, point.is_free_in_x);
  } else {
    point.position = point.position + where_free(point, by);
  }
}

// Pinned points moved in the inner stages, as in EvoGym: only this last step skips them.
template <typename Real>
EVOGYM_INLINE void move(Point<Real>& point, Increments<Pair<Real>> increments) {
  point.last_position = point.position;
  shift(point, increments.position);
  point.glide = point.glide + where_free(point, increments.glide);
}

template <typename Real>
EVOGYM_INLINE Pair<Real> force_of(Pull<Real> pull) {
  return pull.tension * pull.vector;
}

template <typename Vector>
struct Pulls {
  Vector earlier, later;
};

template <typename World, typename Real>
EVOGYM_INLINE Pulls<Pair<Real>> pulls_on(const World& world, const Point<Real>& point) {
  Pulls<Pair<Real>> sum{{0, 0}, {0, 0}};
  world.for_each_link(point, [&](const Link<Real>& link, Real sign) {
    sum = {mul_add(sign, link.earlier, sum.earlier), mul_add(sign, link.later, sum.later)};
  });
  return sum;
}

template <typename World>
EVOGYM_INLINE void hold_forces(const World& world, int p, bool has_contacts) {
  auto& point = world.points[p];
  typename World::Vector sum{0, 0};
  if (const auto& forces = world.source.launch.forces; forces.size > 0) {
    const auto external = world.source[forces][world.source.point(p).source];
    sum = {external.x, external.y};
  }
  if (has_contacts) {
    world.for_each_cell(point, [&](const auto& cell, int k) { sum = sum + cell.forces[k]; });
  }
  point.held_force = sum;
  if (point.position.y < -world.origin().y) point.was_under_floor = true;
}

template <typename Team, typename World>
EVOGYM_INLINE void advance(Team& team, const World& world, bool has_contacts) {
  using At = Acceleration<World>;
  const auto& step = world.header.step;
  const bool uses_euler = world.source.launch.method.uses_euler;

  // RK4's stages 1 and 2.
  team.each(world.counts.springs, [&](int s) {
    auto& link = world.links[s];
    if (link.points[0] == kAbsent) return;
    const auto &near = world.points[link.points[0]], &far = world.points[link.points[1]];
    const auto vector = far.position - near.position, glide = far.glide - near.glide;
    auto spring = link.spring;
    link.earlier =
        force_of(spring.begin(vector, true, world.header.constants.actuator_convergence));
    link.later = force_of(spring.after(vector, glide));
    link.spring = spring;
  });
  team.each(world.counts.points, [&](int p) {
    auto& point = world.points[p];
    if (!point.is_present) return;
    hold_forces(world, p, has_contacts);
    const auto pulls = pulls_on(world, point);
    const At first{world, point, pulls.earlier, 0},
        second{world, point, pulls.later, point.glide.y};
    if (uses_euler) {
      move(point, euler_increments(step, point.glide, first(point.glide)));
    } else {
      point.halfway = rk4_halfway(step, point.glide, first, second);
    }
  });
  if (uses_euler) return;

  // Stages 3 and 4.
  team.each(world.counts.springs, [&](int s) {
    auto& link = world.links[s];
    if (link.points[0] == kAbsent) return;
    const auto near = world.points[link.points[0]].halfway;
    const auto far = world.points[link.points[1]].halfway;
    const auto vector = world.vector_of(link);
    const auto spring = link.spring;
    link.earlier = force_of(spring.after(vector, far.third - near.third));
    link.later = force_of(spring.after(vector, far.fourth - near.fourth));
  });
  team.each(world.counts.points, [&](int p) {
    auto& point = world.points[p];
    if (!point.is_present) return;
    const auto pulls = pulls_on(world, point);
    const At third{world, point, pulls.earlier, point.halfway.third.y};
    const At fourth{world, point, pulls.later, point.halfway.fourth.y};
    move(point, rk4_increments(step, point.glide, point.halfway, third, fourth));
  });
}

}  // namespace evogym::team
