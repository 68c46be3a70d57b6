// Short vectors, on the vector extensions of GCC and Clang. This is the only file that knows the
// instruction set.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/arithmetic.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace evogym {

// Bit i is the result of a comparison in lane i.
using LaneMask = unsigned;
constexpr LaneMask kAllLanes = 0b1111;  // of a Vec4

inline int first_lane(uint64_t mask) { return __builtin_ctzll(mask); }

// A point or a direction.
using Vec2 = double __attribute__((vector_size(16)));

#ifdef __SSE2__
inline Vec2 min(Vec2 a, Vec2 b) { return _mm_min_pd(a, b); }
inline Vec2 max(Vec2 a, Vec2 b) { return _mm_max_pd(a, b); }
inline Vec2 sqrt(Vec2 a) { return _mm_sqrt_pd(a); }
inline LaneMask less(Vec2 a, Vec2 b) { return _mm_movemask_pd(_mm_cmplt_pd(a, b)); }
#else
inline Vec2 min(Vec2 a, Vec2 b) { return a < b ? a : b; }
inline Vec2 max(Vec2 a, Vec2 b) { return a > b ? a : b; }
inline Vec2 sqrt(Vec2 a) { return Vec2{std::sqrt(a[0]), std::sqrt(a[1])}; }
inline LaneMask less(Vec2 a, Vec2 b) { return (a[0] < b[0]) | (a[1] < b[1]) << 1; }
#endif

#ifdef __AVX2__

constexpr int kRegisterBytes = 32;

struct Vec4 {
  using Lanes = double __attribute__((vector_size(32)));
  typedef double TwoVec2 __attribute__((vector_size(32), aligned(16)));
  Lanes lanes;

  Vec4() = default;
  Vec4(Lanes all) : lanes(all) {}
  Vec4(double all) : lanes{all, all, all, all} {}
  Vec4(Vec2 low, Vec2 high) : lanes(_mm256_set_m128d(high, low)) {}

  static Vec4 load(const Vec2* two) { return Lanes(*reinterpret_cast<const TwoVec2*>(two)); }
  void store(Vec2* two) const { *reinterpret_cast<TwoVec2*>(two) = lanes; }
  Vec2 low() const { return _mm256_castpd256_pd128(lanes); }
  Vec2 high() const { return _mm256_extractf128_pd(lanes, 1); }
  double operator[](int lane) const { return lanes[lane]; }
};

inline Vec4 operator+(Vec4 a, Vec4 b) { return a.lanes + b.lanes; }
inline Vec4 operator-(Vec4 a, Vec4 b) { return a.lanes - b.lanes; }
inline Vec4 operator*(Vec4 a, Vec4 b) { return a.lanes * b.lanes; }
inline Vec4 operator/(Vec4 a, Vec4 b) { return a.lanes / b.lanes; }
inline Vec4 sqrt(Vec4 a) { return _mm256_sqrt_pd(a.lanes); }
inline Vec4 abs(Vec4 a) { return _mm256_andnot_pd(_mm256_set1_pd(-0.0), a.lanes); }
inline Vec4 min(Vec4 a, Vec4 b) { return _mm256_min_pd(a.lanes, b.lanes); }
inline Vec4 max(Vec4 a, Vec4 b) { return _mm256_max_pd(a.lanes, b.lanes); }
inline LaneMask less(Vec4 a, Vec4 b) {
  return _mm256_movemask_pd(_mm256_cmp_pd(a.lanes, b.lanes, _CMP_LT_OQ));
}
// (a0 b0 a2 b2) and (a1 b1 a3 b3)
inline Vec4 evens(Vec4 a, Vec4 b) { return _mm256_unpacklo_pd(a.lanes, b.lanes); }
inline Vec4 odds(Vec4 a, Vec4 b) { return _mm256_unpackhi_pd(a.lanes, b.lanes); }
// (a0 a1 b0 b1), (a2 a3 b2 b3) and (a2 a3 a0 a1)
inline Vec4 lows(Vec4 a, Vec4 b) { return {a.low(), b.low()}; }
inline Vec4 highs(Vec4 a, Vec4 b) { return _mm256_permute2f128_pd(a.lanes, b.lanes, 0x31); }
inline Vec4 swap_halves(Vec4 a) { return _mm256_permute2f128_pd(a.lanes, a.lanes, 0x01); }

#else

constexpr int kRegisterBytes = 16;

// Two registers of SSE2 or NEON.
struct Vec4 {
  Vec2 halves[2];

  Vec4() = default;
  Vec4(double all) : halves{{all, all}, {all, all}} {}
  Vec4(Vec2 low, Vec2 high) : halves{low, high} {}

  static Vec4 load(const Vec2* two) { return {two[0], two[1]}; }
  void store(Vec2* two) const { two[0] = low(), two[1] = high(); }
  Vec2 low() const { return halves[0]; }
  Vec2 high() const { return halves[1]; }
  double operator[](int lane) const { return halves[lane / 2][lane % 2]; }
};

inline Vec4 operator+(Vec4 a, Vec4 b) { return {a.low() + b.low(), a.high() + b.high()}; }
inline Vec4 operator-(Vec4 a, Vec4 b) { return {a.low() - b.low(), a.high() - b.high()}; }
inline Vec4 operator*(Vec4 a, Vec4 b) { return {a.low() * b.low(), a.high() * b.high()}; }
inline Vec4 operator/(Vec4 a, Vec4 b) { return {a.low() / b.low(), a.high() / b.high()}; }
inline Vec4 sqrt(Vec4 a) { return {sqrt(a.low()), sqrt(a.high())}; }
inline Vec4 abs(Vec4 a) { return {max(a.low(), -a.low()), max(a.high(), -a.high())}; }
inline Vec4 min(Vec4 a, Vec4 b) { return {min(a.low(), b.low()), min(a.high(), b.high())}; }
inline Vec4 max(Vec4 a, Vec4 b) { return {max(a.low(), b.low()), max(a.high(), b.high())}; }
inline LaneMask less(Vec4 a, Vec4 b) {
  return less(a.low(), b.low()) | less(a.high(), b.high()) << 2;
}
inline Vec4 evens(Vec4 a, Vec4 b) { return {Vec2{a[0], b[0]}, Vec2{a[2], b[2]}}; }
inline Vec4 odds(Vec4 a, Vec4 b) { return {Vec2{a[1], b[1]}, Vec2{a[3], b[3]}}; }
inline Vec4 lows(Vec4 a, Vec4 b) { return {a.low(), b.low()}; }
inline Vec4 highs(Vec4 a, Vec4 b) { return {a.high(), b.high()}; }
inline Vec4 swap_halves(Vec4 a) { return {a.high(), a.low()}; }

#endif

// Of the vectors in the low halves of a and b, then of those in the high halves.
inline Vec4 squared_lengths(Vec4 a, Vec4 b) {
  const Vec4 x = evens(a, b), y = odds(a, b);
  return x * x + y * y;
}

// Which of four integers equal the value.
inline LaneMask matches(const int* four, int value) {
#ifdef __SSE2__
  const __m128i all = _mm_loadu_si128(reinterpret_cast<const __m128i*>(four));
  return _mm_movemask_ps(_mm_castsi128_ps(_mm_cmpeq_epi32(all, _mm_set1_epi32(value))));
#else
  return (four[0] == value) | (four[1] == value) << 1 | (four[2] == value) << 2 |
         (four[3] == value) << 3;
#endif
}

// A register of floats or integers, for searching. Comparing two gives Ints, with -1 for true.
constexpr int kSearchLanes = kRegisterBytes / 4;
using Floats = float __attribute__((vector_size(kRegisterBytes)));
using Ints = int32_t __attribute__((vector_size(kRegisterBytes)));

inline LaneMask true_lanes(Ints truths) {
#if defined(__AVX2__)
  return _mm256_movemask_ps(reinterpret_cast<__m256>(truths));
#elif defined(__SSE2__)
  return _mm_movemask_ps(reinterpret_cast<__m128>(truths));
#else
  return (truths[0] & 1) | (truths[1] & 2) | (truths[2] & 4) | (truths[3] & 8);
#endif
}

}  // namespace evogym
