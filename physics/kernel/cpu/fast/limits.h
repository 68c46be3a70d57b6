// Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities.
#pragma once

#include "common/springs.h"
#include "group.h"
#include "integrators.h"

namespace evogym::fast {

// All springs at once: a point moves only when the last of its springs has been measured.
__attribute__((noinline)) inline void limit_lengths(Group& group) {
  const Band band(group.constants.length_limit_strain, group.constants.length_limit_gain);
  const Link* const links = group.links.data();
  int s = 0;
  for (const auto [point, springs_end] : group.live_points) {
    const Vector x = point->position;
    Vector sum = take(point->earlier_sum);
    for (; s < springs_end; ++s) {
      Point& far = *links[s].far_end;
      const Vector vector = far.position - x;
      const Lanes square = dot(vector, vector) * links[s].inverse_square;
      const Mask is_strained = links[s].lanes & band.excludes(square);
      if (!any(is_strained)) continue;
      exchange({select(is_strained, band.share(square), 0.f), vector}, sum, far.earlier_sum);
    }
    shift(*point, sum);
  }
}

// One side after another, each seeing what the last one did.
__attribute__((noinline)) inline void limit_rigid_sides(Group& group) {
  const Band band(group.constants.rigid_limit_strain, group.constants.rigid_limit_gain);
  for (const RigidSide& side : group.rigid_sides) {
    Point &a = *side.a, &b = *side.b;
    const Vector vector = b.position - a.position;
    const Lanes square = dot(vector, vector) * side.inverse_square;
    const Mask is_strained = side.lanes & band.excludes(square);
    if (!any(is_strained)) continue;
    const Lanes share = band.quick_share(square);
    a.position = mul_add(select(is_strained & a.is_free, share, 0.f), vector, a.position);
    b.position = mul_add(-select(is_strained & b.is_free, share, 0.f), vector, b.position);
  }
}

}  // namespace evogym::fast
