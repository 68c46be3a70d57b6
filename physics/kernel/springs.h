// Stage 2 and the pull of springs, at two sets of positions at once: each point's pair of
// positions fills one vector.
#pragma once

#include <vector>

#include "scene.h"

namespace evogym {

class SpringPass {
 public:
  // Where to put each point's positions and find its pulls. Good until the next call.
  struct Points {
    Vec4 *staged, *pull;

    // All three take two points at a time: p and p + 1.
    void place(int p, Vec4 earlier, Vec4 later) const {
      staged[p] = lows(earlier, later);
      staged[p + 1] = highs(earlier, later);
      pull[p] = pull[p + 1] = 0.0;
    }
    Vec4 earlier_pull(int p) const { return lows(pull[p], pull[p + 1]); }
    Vec4 later_pull(int p) const { return highs(pull[p], pull[p + 1]); }
  };

  Points points(const Scene& scene) {
    staged_.resize(scene.moving_points);
    pull_.resize(scene.moving_points);
    work_.resize(scene.springs.size());
    return {staged_.data(), pull_.data()};
  }

  // With kSetsRestLengths, rest lengths are first set from the earlier positions.
  template <bool kSetsRestLengths>
  void run(const Scene& scene) {
    const Vec4 convergence = scene.constants.actuator_convergence;
    const SpringPair* const springs = scene.springs.data();
    const Vec4* const staged = staged_.data();
    Vec4* const pull = pull_.data();
    Work* const work = work_.data();

    auto measure = [&](int i) {
      const SpringPair& pair = springs[i];
      const Vec4 first = staged[pair.a[0]] - staged[pair.b[0]];
      const Vec4 second = staged[pair.a[1]] - staged[pair.b[1]];
      const Vec4 x = evens(first, second), y = odds(first, second);
      work[i].first = first;
      work[i].second = second;
      work[i].length = sqrt(x * x + y * y);
    };
    auto stretch = [&](int i) {
      const Vec4 length = work[i].length;
      if constexpr (kSetsRestLengths) {
        const Vec4 present = lows(length, length);
        work[i].rest = present + convergence * (springs[i].goal - present);
      }
      work[i].scale = springs[i].stiffness * (length - work[i].rest) / length;
    };
    auto spread = [&](int i) {
      const int a0 = springs[i].a[0], b0 = springs[i].b[0];
      const int a1 = springs[i].a[1], b1 = springs[i].b[1];
      const Vec4 scale = work[i].scale;
      const Vec4 first = evens(scale, scale) * work[i].first;
      const Vec4 second = odds(scale, scale) * work[i].second;
      pull[a0] = pull[a0] - first;
      pull[b0] = pull[b0] + first;
      pull[a1] = pull[a1] - second;
      pull[b1] = pull[b1] + second;
    };

    // Each phase runs a few pairs behind the last, so that none waits for a root or a division.
    constexpr int kLag = 3;
    const int count = static_cast<int>(scene.springs.size());
    for (int i = 0; i < count + 2 * kLag; ++i) {
      if (i < count) measure(i);
      if (i >= kLag && i < count + kLag) stretch(i - kLag);
      if (i >= 2 * kLag) spread(i - 2 * kLag);
    }
  }

 private:
  struct Work {
    Vec4 first, second;  // the two springs' vectors
    Vec4 length, rest, scale;
  };

  std::vector<Vec4> staged_, pull_;
  std::vector<Work> work_;
};

}  // namespace evogym
