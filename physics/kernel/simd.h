// Vectors of two and four doubles. This is the only file that knows the instruction set.
#pragma once

#include <algorithm>
#include <cmath>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace evogym {

struct alignas(16) Vec2 {
  double x, y;
};

inline Vec2 operator+(Vec2 a, Vec2 b) { return {a.x + b.x, a.y + b.y}; }
inline Vec2 operator-(Vec2 a, Vec2 b) { return {a.x - b.x, a.y - b.y}; }
inline Vec2 operator*(Vec2 a, Vec2 b) { return {a.x * b.x, a.y * b.y}; }
inline Vec2 operator*(double a, Vec2 b) { return {a * b.x, a * b.y}; }
inline void operator+=(Vec2& a, Vec2 b) { a = a + b; }
inline void operator-=(Vec2& a, Vec2 b) { a = a - b; }
inline Vec2 min(Vec2 a, Vec2 b) { return {std::min(a.x, b.x), std::min(a.y, b.y)}; }
inline Vec2 max(Vec2 a, Vec2 b) { return {std::max(a.x, b.x), std::max(a.y, b.y)}; }
inline double dot(Vec2 a, Vec2 b) { return a.x * b.x + a.y * b.y; }
inline double cross(Vec2 a, Vec2 b) { return a.x * b.y - a.y * b.x; }

// Bit i is the result of a comparison in lane i.
using LaneMask = unsigned;
constexpr LaneMask kAllLanes = 0b1111;

inline int first_lane(LaneMask mask) { return (0x12131210 >> (2 * mask)) & 3; }

#ifdef __AVX2__

struct Vec4 {
  __m256d lanes;

  Vec4() = default;
  Vec4(__m256d all) : lanes(all) {}
  Vec4(double all) : lanes(_mm256_set1_pd(all)) {}
  Vec4(const Vec2& low, const Vec2& high) : lanes(_mm256_loadu2_m128d(&high.x, &low.x)) {}

  static Vec4 load(const Vec2* two) { return _mm256_loadu_pd(&two->x); }
  void store(Vec2* two) const { _mm256_storeu_pd(&two->x, lanes); }
  double operator[](int lane) const { return lanes[lane]; }
  void set(int lane, double value) { lanes[lane] = value; }
};

inline Vec4 operator+(Vec4 a, Vec4 b) { return a.lanes + b.lanes; }
inline Vec4 operator-(Vec4 a, Vec4 b) { return a.lanes - b.lanes; }
inline Vec4 operator*(Vec4 a, Vec4 b) { return a.lanes * b.lanes; }
inline Vec4 operator/(Vec4 a, Vec4 b) { return a.lanes / b.lanes; }
inline Vec4 sqrt(Vec4 a) { return _mm256_sqrt_pd(a.lanes); }
inline Vec4 min(Vec4 a, Vec4 b) { return _mm256_min_pd(a.lanes, b.lanes); }
inline Vec4 max(Vec4 a, Vec4 b) { return _mm256_max_pd(a.lanes, b.lanes); }
inline LaneMask less(Vec4 a, Vec4 b) {
  return _mm256_movemask_pd(_mm256_cmp_pd(a.lanes, b.lanes, _CMP_LT_OQ));
}
// (a0 b0 a2 b2) and (a1 b1 a3 b3)
inline Vec4 evens(Vec4 a, Vec4 b) { return _mm256_unpacklo_pd(a.lanes, b.lanes); }
inline Vec4 odds(Vec4 a, Vec4 b) { return _mm256_unpackhi_pd(a.lanes, b.lanes); }
// (a0 a1 b0 b1) and (a2 a3 b2 b3)
inline Vec4 lows(Vec4 a, Vec4 b) {
  return _mm256_insertf128_pd(a.lanes, _mm256_castpd256_pd128(b.lanes), 1);
}
inline Vec4 highs(Vec4 a, Vec4 b) { return _mm256_permute2f128_pd(a.lanes, b.lanes, 0x31); }

#else

// Pairs of lanes, which compilers map to the 128-bit registers of SSE2 and NEON.
struct Vec4 {
  Vec2 low, high;

  Vec4() = default;
  Vec4(double all) : low{all, all}, high{all, all} {}
  Vec4(const Vec2& low, const Vec2& high) : low(low), high(high) {}

  static Vec4 load(const Vec2* two) { return {two[0], two[1]}; }
  void store(Vec2* two) const { two[0] = low, two[1] = high; }
  double operator[](int lane) const {
    const Vec2& half = lane < 2 ? low : high;
    return lane % 2 ? half.y : half.x;
  }
  void set(int lane, double value) {
    Vec2& half = lane < 2 ? low : high;
    (lane % 2 ? half.y : half.x) = value;
  }
};

inline Vec4 operator+(Vec4 a, Vec4 b) { return {a.low + b.low, a.high + b.high}; }
inline Vec4 operator-(Vec4 a, Vec4 b) { return {a.low - b.low, a.high - b.high}; }
inline Vec4 operator*(Vec4 a, Vec4 b) { return {a.low * b.low, a.high * b.high}; }
inline Vec4 operator/(Vec4 a, Vec4 b) {
  return {{a[0] / b[0], a[1] / b[1]}, {a[2] / b[2], a[3] / b[3]}};
}
inline Vec4 sqrt(Vec4 a) {
  return {{std::sqrt(a[0]), std::sqrt(a[1])}, {std::sqrt(a[2]), std::sqrt(a[3])}};
}
inline Vec4 min(Vec4 a, Vec4 b) { return {min(a.low, b.low), min(a.high, b.high)}; }
inline Vec4 max(Vec4 a, Vec4 b) { return {max(a.low, b.low), max(a.high, b.high)}; }
inline LaneMask less(Vec4 a, Vec4 b) {
  return (a[0] < b[0]) | (a[1] < b[1]) << 1 | (a[2] < b[2]) << 2 | (a[3] < b[3]) << 3;
}
inline Vec4 evens(Vec4 a, Vec4 b) { return {{a[0], b[0]}, {a[2], b[2]}}; }
inline Vec4 odds(Vec4 a, Vec4 b) { return {{a[1], b[1]}, {a[3], b[3]}}; }
inline Vec4 lows(Vec4 a, Vec4 b) { return {a.low, b.low}; }
inline Vec4 highs(Vec4 a, Vec4 b) { return {a.high, b.high}; }

#endif

}  // namespace evogym
