// Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "scene.h"

namespace evogym {

// All springs at once: lengths are taken from `before`, a scratch copy of the positions.
inline void limit_lengths(Scene& scene, std::vector<Vec2>& before) {
  before.assign(scene.position.begin(), scene.position.begin() + scene.moving_points);
  const Vec2* const from = before.data();
  const Vec2* const mobility = scene.mobility.data();
  Vec2* const position = scene.position.data();
  const SpringPair* pairs = scene.springs.data();
  for (const LengthBands& band : scene.bands) {
    auto vectors = [&](int i) {
      return Vec4(from[pairs[0].a[i]], from[pairs[1].a[i]]) -
             Vec4(from[pairs[0].b[i]], from[pairs[1].b[i]]);
    };
    const Vec4 springs02 = vectors(0), springs13 = vectors(1);
    const Vec4 x = evens(springs02, springs13), y = odds(springs02, springs13);
    const Vec4 squared = x * x + y * y;
    LaneMask outside =
        less(squared, band.shortest * band.shortest) | less(band.longest * band.longest, squared);
    if (outside) {
      const Vec4 length = sqrt(squared);
      const Vec4 excess = length - min(max(length, band.shortest), band.longest);
      const Vec4 scale = scene.constants.length_limit_gain * excess / length;
      Vec2 shifts[4];  // for springs 0, 2, 1 and 3
      (evens(scale, scale) * springs02).store(shifts);
      (odds(scale, scale) * springs13).store(shifts + 2);
      for (; outside; outside &= outside - 1) {
        const int lane = first_lane(outside), pair = lane / 2, i = lane % 2;
        const int a = pairs[pair].a[i], b = pairs[pair].b[i];
        position[a] -= shifts[2 * i + pair] * mobility[a];
        position[b] += shifts[2 * i + pair] * mobility[b];
      }
    }
    pairs += 2;
  }
}

// One side after another, each seeing what the last one did.
inline void limit_rigid_sides(Scene& scene) {
  const double gain = scene.constants.rigid_limit_gain;
  const Vec2* const mobility = scene.mobility.data();
  Vec2* const position = scene.position.data();
  for (const RigidSide& side : scene.rigid_sides) {
    const Vec2 vector = position[side.a] - position[side.b];
    const double squared = dot(vector, vector);
    if ((squared >= side.shortest * side.shortest) & (squared <= side.longest * side.longest)) {
      continue;
    }
    const double length = std::sqrt(squared);
    const double excess = length - std::min(std::max(length, side.shortest), side.longest);
    const Vec2 shift = gain * excess / length * vector;
    position[side.a] -= shift * mobility[side.a];
    position[side.b] += shift * mobility[side.b];
  }
}

}  // namespace evogym
