// Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities.
#pragma once

#include "common/springs.h"
#include "group.h"
#include "integrators.h"

namespace evogym::fast {

// The lengths that a limit allows, as multiples of the initial one.
class Band {
 public:
  Band(Lanes strain, Lanes gain)
      : shortest_(1.f - strain),
        longest_(1.f + strain),
        least_square_(max(shortest_, 0.f) * shortest_),
        most_square_(longest_ * longest_),
        gain_(gain) {}

  EVOGYM_INLINE Mask excludes(Lanes square) const {
    return (square < least_square_) | (square > most_square_);
  }
  EVOGYM_INLINE Lanes share(Lanes square) const {
    return limit_share(sqrt(square), shortest_, longest_, gain_);
  }
  // The same outside the band. The root and the division do not wait for each other.
  EVOGYM_INLINE Lanes quick_share(Lanes square) const {
    const Lanes limit = select(square < least_square_, shortest_, longest_);
    return mul_add(-gain_ * limit * (1.f / square), sqrt(square), gain_);
  }

 private:
  Lanes shortest_, longest_, least_square_, most_square_, gain_;
};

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
