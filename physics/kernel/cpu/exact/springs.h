// Stage 2 and the pull of springs, at two sets of positions at once: each point's pair of
// positions fills one vector. With four robots in the lanes instead, RK4 took a third longer: each
// then pays for the roots of a full grid.
#pragma once

#include <vector>

#include "common/springs.h"
#include "scene.h"

namespace evogym {

// The staged points as the integrators see them, two at a time: p and p + 1.
struct StagedPairs {
  StagedPoint* points;

  void place(size_t p, Vec4 earlier, Vec4 later) const {
    points[p] = {lows(earlier, later), 0.0};
    points[p + 1] = {highs(earlier, later), 0.0};
  }
  Vec4 earlier_position(size_t p) const { return lows(points[p].position, points[p + 1].position); }
  Vec4 later_position(size_t p) const { return highs(points[p].position, points[p + 1].position); }
  Vec4 earlier_pull(size_t p) const { return lows(points[p].pull, points[p + 1].pull); }
  Vec4 later_pull(size_t p) const { return highs(points[p].pull, points[p + 1].pull); }
};

// Element 0 of each pair is for springs 0 and 1, and element 1 for springs 2 and 3.
struct QuadShape {
  Vec4 vectors[4];
  Vec4 lengths[2];
};

// The roots must be correctly rounded, so that a spring at rest pulls with exactly nothing. Roots
// by a series were no faster, and moved Catcher's falling package by the bit that decides its
// bounce.
template <typename Quad>
EVOGYM_INLINE QuadShape measure(const Quad& quad) {
  QuadShape shape;
  for (int j = 0; j < 4; ++j) {
    shape.vectors[j] = quad.staged[j]->position - quad.staged[Quad::far_end(j)]->position;
  }
  shape.lengths[0] = sqrt(squared_lengths(shape.vectors[0], shape.vectors[1]));
  shape.lengths[1] = sqrt(squared_lengths(shape.vectors[2], shape.vectors[3]));
  return shape;
}

template <bool kSetsRestLengths, typename Quad>
EVOGYM_INLINE void spread(Quad& quad, const QuadShape& shape, Vec4 convergence) {
  const Vec4* const lengths = shape.lengths;
  if constexpr (kSetsRestLengths) {
    for (int half = 0; half < 2; ++half) {
      const Vec4 present = lows(lengths[half], lengths[half]);
      quad.rest[half] = rest_length(present, quad.goal[half], convergence);
    }
  } else {
    quad.last_length = highs(lengths[0], lengths[1]);
  }
  // Each spring's push over its length. The divider is the bottleneck, so two share a division.
  const Vec4 inverse = 1.0 / (lengths[0] * lengths[1]);
  const Vec4 first = quad.stiffness[0] * lengths[1] * (quad.rest[0] - lengths[0]) * inverse;
  const Vec4 second = quad.stiffness[1] * lengths[0] * (quad.rest[1] - lengths[1]) * inverse;
  const Vec4 pushes[4] = {
      evens(first, first) * shape.vectors[0], odds(first, first) * shape.vectors[1],
      evens(second, second) * shape.vectors[2], odds(second, second) * shape.vectors[3]};
  for (int j = 0; j < 4; ++j) {
    Vec4& near = quad.staged[j]->pull;
    if constexpr (Quad::kIsRing) {
      near = near + pushes[j] - pushes[(j + 3) % 4];
    } else {
      Vec4& far = quad.staged[Quad::far_end(j)]->pull;
      near = near + pushes[j];
      far = far - pushes[j];
    }
  }
}

// Each quad is measured one turn ahead, so that nothing waits for its roots. Longer pipelines,
// which go through memory, were no faster.
template <bool kSetsRestLengths, typename Quad>
EVOGYM_INLINE void add_pulls(std::vector<Quad>& quads, Vec4 convergence) {
  if (quads.empty()) return;
  Quad* quad = quads.data();
  QuadShape shape = measure(*quad);
  for (Quad* const last = &quads.back(); quad != last; ++quad) {
    const QuadShape next = measure(quad[1]);
    spread<kSetsRestLengths>(*quad, shape, convergence);
    shape = next;
  }
  spread<kSetsRestLengths>(*quad, shape, convergence);
}

// With kSetsRestLengths, rest lengths are first set from the earlier positions.
template <bool kSetsRestLengths>
__attribute__((noinline)) void add_spring_pulls(Scene& scene) {
  const Vec4 convergence = scene.constants.actuator_convergence;
  add_pulls<kSetsRestLengths>(scene.rings, convergence);
  add_pulls<kSetsRestLengths>(scene.loose_springs, convergence);
}

}  // namespace evogym
