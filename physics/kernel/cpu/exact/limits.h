// Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/springs.h"
#include "scene.h"

namespace evogym {

// All springs at once: every length is taken before any point moves.
class LengthLimit {
 public:
  void fit(const Scene& scene) {
    rings_.resize(scene.rings.size());
    loose_springs_.resize(scene.loose_springs.size());
  }

  // No point is further than `since_stage_4`, along either axis, from where stage 4 had it. So the
  // lengths of that stage clear most springs. Infinity clears none.
  void apply(Scene& scene, double since_stage_4) {
    const double slack = 3 * since_stage_4 + 1e-12;  // two ends, two axes: 2√2, and rounding
    const auto* rings_end = find_strained(scene.rings, scene, slack, rings_.data());
    const auto* loose_end = find_strained(scene.loose_springs, scene, slack, loose_springs_.data());
    relieve(rings_.data(), rings_end, scene);
    relieve(loose_springs_.data(), loose_end, scene);
  }

 private:
  // A quad that may have a spring outside its band.
  template <typename Quad>
  struct Strained {
    Vec4 springs02, springs13;
    const Quad* quad;
  };

  template <typename Quad>
  static Strained<Quad>* find_strained(const std::vector<Quad>& quads, const Scene& scene,
                                       double slack, Strained<Quad>* next) {
    const Vec2* const position = scene.position.data();
    for (const Quad& quad : quads) {
      const Vec4 room = min(quad.last_length - quad.shortest, quad.longest - quad.last_length);
      if (less(slack, room) == kAllLanes) continue;
      auto two = [&](int i) {
        return Vec4(quad.points[i].in(position), quad.points[i + 2].in(position));
      };
      const Vec4 points02 = two(0), points13 = two(1);
      Vec4 springs02, springs13;
      if constexpr (Quad::kIsRing) {
        springs02 = points02 - points13, springs13 = points13 - swap_halves(points02);
      } else {
        springs02 = points02 - two(4), springs13 = points13 - two(5);
      }
      *next++ = {springs02, springs13, &quad};
    }
    return next;
  }

  template <typename Quad>
  static void relieve(const Strained<Quad>* strained, const Strained<Quad>* end, Scene& scene) {
    const Vec4 gain = scene.constants.length_limit_gain;
    const Vec2* const mobility = scene.mobility.data();
    Vec2* const position = scene.position.data();
    for (; strained != end; ++strained) {
      const Quad& quad = *strained->quad;
      const Vec4 length = sqrt(squared_lengths(strained->springs02, strained->springs13));
      const Vec4 scale = limit_share(length, quad.shortest, quad.longest, gain);
      const Vec4 shifts02 = evens(scale, scale) * strained->springs02;
      const Vec4 shifts13 = odds(scale, scale) * strained->springs13;
      auto move_two = [&](int i, Vec4 shifts) {
        const PointRef first = quad.points[i], second = quad.points[i + 2];
        first.in(position) += shifts.low() * first.in(mobility);
        second.in(position) += shifts.high() * second.in(mobility);
      };
      if constexpr (Quad::kIsRing) {
        move_two(0, swap_halves(shifts13) - shifts02);
        move_two(1, shifts02 - shifts13);
      } else {
        move_two(0, 0.0 - shifts02);
        move_two(1, 0.0 - shifts13);
        move_two(4, shifts02);
        move_two(5, shifts13);
      }
    }
  }

  std::vector<Strained<Ring>> rings_;
  std::vector<Strained<LooseSprings>> loose_springs_;
};

// One side after another, each seeing what the last one did.
inline void limit_rigid_sides(Scene& scene) {
  const double gain = scene.constants.rigid_limit_gain;
  const Vec2* const mobility = scene.mobility.data();
  Vec2* const position = scene.position.data();
  for (const RigidSide& side : scene.rigid_sides) {
    const Vec2 vector = side.a.in(position) - side.b.in(position);
    const double squared = dot(vector, vector);
    if (__builtin_expect(!(std::abs(squared - side.middle) > side.half_width), true)) continue;
    // The root and the division do not wait for each other.
    const double limit = squared < side.middle ? side.shortest : side.longest;
    const double scale = gain - gain * limit / squared * std::sqrt(squared);
    side.a.in(position) -= scale * (vector * side.a.in(mobility));
    side.b.in(position) += scale * (vector * side.b.in(mobility));
  }
}

}  // namespace evogym
