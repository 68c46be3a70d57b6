// Stages 2 and 3: the pull of springs, and RK4 or symplectic Euler.
#pragma once

#include <utility>

#include "common/integration.h"
#include "common/springs.h"
#include "group.h"

namespace evogym::fast {

using Acceleration = StageForce<Lanes>;  // every mass is 1

EVOGYM_INLINE Lanes depth_of(const Point& point, const Group& group) {
  return -group.origin.y - point.position.y;
}

// The sum so far, which is left at 0 for the next pass.
EVOGYM_INLINE Vector take(Vector& sum) { return std::exchange(sum, Vector{0.f, 0.f}); }

EVOGYM_INLINE void exchange(Pull<Lanes> pull, Vector& near_sum, Vector& far_sum) {
  const Vector force = pull.tension * pull.vector;
  near_sum = near_sum + force;
  far_sum = far_sum - force;
}

EVOGYM_INLINE void shift(Point& point, Vector by) {
  shift_carefully(point.position, point.rounding, by, point.is_free);
}

// Pinned points moved in the inner stages, as in EvoGym: only this last step skips them.
EVOGYM_INLINE void move(Point& point, Increments<Vector> increments, const Group& group) {
  point.last_position = point.position;
  shift(point, increments.position);
  point.glide = select(point.is_free, point.glide + increments.glide, point.glide);
  point.held_force = group.steady_force(point);
}

// RK4's stages 1 and 2.
__attribute__((noinline)) inline void go_halfway(Group& group) {
  const TimeStep step(group.constants);
  const Lanes convergence = group.constants.actuator_convergence;
  const Link* const links = group.links.data();
  Spring<Lanes>* const springs = group.springs.data();
  int s = 0;
  for (const auto [point, springs_end] : group.live_points) {
    const Vector x = point->position, glide = point->glide;
    Vector earlier = take(point->earlier_sum), later = take(point->later_sum);
    for (; s < springs_end; ++s) {
      Point& far = *links[s].far_end;
      Spring<Lanes>& spring = springs[s];
      const Vector vector = far.position - x;
      exchange(spring.begin(vector, links[s].lanes, convergence), earlier, far.earlier_sum);
      exchange(spring.after(vector, far.glide - glide), later, far.later_sum);
    }
    const Lanes depth = depth_of(*point, group);
    point->is_touching |= depth > 0.f;
    const Acceleration first{group.constants, step, earlier + point->held_force, depth};
    const Acceleration second{group.constants, step, later + point->held_force, depth - glide.y};
    point->halfway = rk4_halfway(step, glide, first, second);
  }
}

// Stages 3 and 4.
__attribute__((noinline)) inline void finish_rk4(Group& group) {
  const TimeStep step(group.constants);
  const Link* const links = group.links.data();
  const Spring<Lanes>* const springs = group.springs.data();
  int s = 0;
  for (const auto [point, springs_end] : group.live_points) {
    const Vector x = point->position;
    const Halfway<Vector> halfway = point->halfway;
    Vector earlier = take(point->earlier_sum), later = take(point->later_sum);
    for (; s < springs_end; ++s) {
      Point& far = *links[s].far_end;
      const Spring<Lanes> spring = springs[s];
      const Vector vector = far.position - x;
      const Pull<Lanes> third = spring.after(vector, far.halfway.third - halfway.third);
      const Pull<Lanes> fourth = spring.after(vector, far.halfway.fourth - halfway.fourth);
      exchange(third, earlier, far.earlier_sum);
      exchange(fourth, later, far.later_sum);
    }
    const Lanes depth = depth_of(*point, group);
    const Acceleration third{group.constants, step, earlier + point->held_force,
                             depth - halfway.third.y};
    const Acceleration fourth{group.constants, step, later + point->held_force,
                              depth - halfway.fourth.y};
    move(*point, rk4_increments(step, point->glide, halfway, third, fourth), group);
  }
}

inline void advance_by_rk4(Group& group) {
  go_halfway(group);
  finish_rk4(group);
}

inline void advance_by_euler(Group& group) {
  const TimeStep step(group.constants);
  int s = 0;
  for (const auto [point, springs_end] : group.live_points) {
    Vector pulls = take(point->earlier_sum);
    for (; s < springs_end; ++s) {
      const Link& link = group.links[s];
      const Vector vector = link.far_end->position - point->position;
      exchange(group.springs[s].begin(vector, link.lanes, group.constants.actuator_convergence),
               pulls, link.far_end->earlier_sum);
    }
    const Acceleration acceleration{group.constants, step, pulls + point->held_force,
                                    depth_of(*point, group)};
    point->is_touching |= acceleration.depth > 0.f;
    move(*point, euler_increments(step, point->glide, acceleration(point->glide)), group);
  }
}

}  // namespace evogym::fast
