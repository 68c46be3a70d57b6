// One float for each of several worlds, on the vector extensions of GCC and Clang. This is the only
// file of the fast kernel that knows the instruction set.
//
// Every operation is rounded as IEEE 754 says, and the compiler fuses none by itself. So a lane's
// result depends neither on the other lanes nor on the width. Hardware estimates of 1/√x would.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "common/arithmetic.h"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace evogym::fast {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Words = int32_t __attribute__((vector_size(4 * kLanes)));

namespace isa {

#if defined(__AVX512F__)

using Truths = __mmask16;
EVOGYM_INLINE unsigned bits(Truths truths) { return truths; }
EVOGYM_INLINE Truths less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
EVOGYM_INLINE Truths at_most(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
EVOGYM_INLINE Truths differ(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_NEQ_UQ); }
EVOGYM_INLINE Truths equal(Words a, Words b) {
  return _mm512_cmpeq_epi32_mask(__m512i(a), __m512i(b));
}
EVOGYM_INLINE Floats select(Truths t, Floats a, Floats b) { return _mm512_mask_mov_ps(b, t, a); }
// The forms without a mask trip a false warning in GCC 12.
EVOGYM_INLINE Floats min(Floats a, Floats b) { return _mm512_maskz_min_ps(0xffff, a, b); }
EVOGYM_INLINE Floats max(Floats a, Floats b) { return _mm512_maskz_max_ps(0xffff, a, b); }
EVOGYM_INLINE Floats sqrt(Floats a) { return _mm512_maskz_sqrt_ps(0xffff, a); }
EVOGYM_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }

#else

using Truths = Words;  // -1 for true
EVOGYM_INLINE Truths less(Floats a, Floats b) { return a < b; }
EVOGYM_INLINE Truths at_most(Floats a, Floats b) { return a <= b; }
EVOGYM_INLINE Truths differ(Floats a, Floats b) { return a != b; }
EVOGYM_INLINE Truths equal(Words a, Words b) { return a == b; }

#if defined(__AVX2__)
EVOGYM_INLINE unsigned bits(Truths truths) { return _mm256_movemask_ps(Floats(truths)); }
EVOGYM_INLINE Floats select(Truths t, Floats a, Floats b) {
  return _mm256_blendv_ps(b, a, Floats(t));
}
EVOGYM_INLINE Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
EVOGYM_INLINE Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
EVOGYM_INLINE Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
EVOGYM_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
#else
EVOGYM_INLINE Floats select(Truths t, Floats a, Floats b) {
  return Floats((t & Words(a)) | (~t & Words(b)));
}
EVOGYM_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
EVOGYM_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }
#if defined(__aarch64__)
EVOGYM_INLINE unsigned bits(Truths truths) { return vaddvq_s32(truths & Words{1, 2, 4, 8}); }
EVOGYM_INLINE Floats sqrt(Floats a) { return vsqrtq_f32(a); }
EVOGYM_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
#else
#if defined(__SSE2__)
EVOGYM_INLINE unsigned bits(Truths truths) { return _mm_movemask_ps(Floats(truths)); }
#else
EVOGYM_INLINE unsigned bits(Truths t) { return (t[0] & 1) | (t[1] & 2) | (t[2] & 4) | (t[3] & 8); }
#endif
EVOGYM_INLINE Floats sqrt(Floats a) {
  return Floats{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3])};
}
// Rounded twice, so this build alone has last bits of its own.
EVOGYM_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return a * b + c; }
#endif
#endif

#endif

}  // namespace isa

// One truth for each lane. `Mask{}` has none.
struct Mask {
  isa::Truths truths;

  EVOGYM_INLINE unsigned bits() const { return isa::bits(truths); }
  bool has(int lane) const { return bits() >> lane & 1; }
  EVOGYM_INLINE Mask only_if(bool truth) const { return {isa::Truths(truths & -int{truth})}; }
  int first() const { return __builtin_ctz(bits()); }

  EVOGYM_INLINE friend bool any(Mask a) { return a.bits() != 0; }
  EVOGYM_INLINE friend Mask operator!(Mask a) { return {isa::Truths(~a.truths)}; }
  EVOGYM_INLINE friend Mask operator&(Mask a, Mask b) { return {isa::Truths(a.truths & b.truths)}; }
  EVOGYM_INLINE friend Mask operator|(Mask a, Mask b) { return {isa::Truths(a.truths | b.truths)}; }
  EVOGYM_INLINE void operator&=(Mask other) { *this = *this & other; }
  EVOGYM_INLINE void operator|=(Mask other) { *this = *this | other; }
};

EVOGYM_INLINE Mask equal(Words words, int32_t value) {
  return {isa::equal(words, Words{} + value)};
}
EVOGYM_INLINE Mask has_bit(Words words, int bit) { return !equal(words & 1 << bit, 0); }

struct Lanes {
  Floats floats;

  Lanes() = default;
  // Spelt out, or GCC copies a struct of several Lanes through memory, and in pieces so small that
  // the next load stalls.
  EVOGYM_INLINE Lanes(const Lanes& other) : floats(other.floats) {}
  EVOGYM_INLINE Lanes& operator=(const Lanes& other) {
    floats = other.floats;
    return *this;
  }
  EVOGYM_INLINE Lanes(Floats each) : floats(each) {}
  EVOGYM_INLINE Lanes(float all) : floats(all - Floats{}) {}
  static Lanes from_bits(Words words) { return Floats(words); }
  Words to_bits() const { return Words(floats); }
  float operator[](int lane) const { return floats[lane]; }

  EVOGYM_INLINE friend Lanes operator-(Lanes a) { return -a.floats; }
  EVOGYM_INLINE friend Lanes operator+(Lanes a, Lanes b) { return a.floats + b.floats; }
  EVOGYM_INLINE friend Lanes operator-(Lanes a, Lanes b) { return a.floats - b.floats; }
  EVOGYM_INLINE friend Lanes operator*(Lanes a, Lanes b) { return a.floats * b.floats; }
  EVOGYM_INLINE friend Lanes operator/(Lanes a, Lanes b) { return a.floats / b.floats; }
  EVOGYM_INLINE friend Mask operator<(Lanes a, Lanes b) { return {isa::less(a.floats, b.floats)}; }
  EVOGYM_INLINE friend Mask operator>(Lanes a, Lanes b) { return b < a; }
  EVOGYM_INLINE friend Mask operator<=(Lanes a, Lanes b) {
    return {isa::at_most(a.floats, b.floats)};
  }
  EVOGYM_INLINE friend Mask operator>=(Lanes a, Lanes b) { return b <= a; }
  EVOGYM_INLINE friend Mask operator!=(Lanes a, Lanes b) {
    return {isa::differ(a.floats, b.floats)};
  }
  EVOGYM_INLINE friend Lanes abs(Lanes a) { return Floats(Words(a.floats) & INT32_MAX); }
  EVOGYM_INLINE friend Lanes min(Lanes a, Lanes b) { return isa::min(a.floats, b.floats); }
  EVOGYM_INLINE friend Lanes max(Lanes a, Lanes b) { return isa::max(a.floats, b.floats); }
  EVOGYM_INLINE friend Lanes sqrt(Lanes a) { return isa::sqrt(a.floats); }
  EVOGYM_INLINE friend Lanes mul_add(Lanes a, Lanes b, Lanes c) {
    return isa::mul_add(a.floats, b.floats, c.floats);
  }
  EVOGYM_INLINE friend Lanes select(Mask truth, Lanes if_true, Lanes if_false) {
    return isa::select(truth.truths, if_true.floats, if_false.floats);
  }
  // Lambert's continued fraction for an eighth of x, and then three doublings.
  EVOGYM_INLINE friend Lanes tanh(Lanes x) {
    const Lanes eighth = 0.125f * min(max(x, -9.f), 9.f), s = eighth * eighth;
    Lanes above = eighth * (1.f + s * (1.f / 9 + s * (1.f / 945)));
    Lanes below = 1.f + s * (4.f / 9 + s * (1.f / 63));
    for (int doubling = 0; doubling < 3; ++doubling) {
      const Lanes product = above * below;
      below = above * above + below * below;
      above = product + product;
    }
    return above / below;
  }
};

using Vector = Pair<Lanes>;

// While one lives, this thread takes numbers below 1e-38 for 0. They would be slow, and XLA's
// threads do not all treat them alike.
class FlushToZero {
 public:
#if defined(__SSE2__)
  FlushToZero() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | 0x8040); }
  ~FlushToZero() { _mm_setcsr(saved_); }
#elif defined(__aarch64__)
  FlushToZero() {
    asm volatile("mrs %0, fpcr" : "=r"(saved_));
    asm volatile("msr fpcr, %0" : : "r"(saved_ | 1 << 24));
  }
  ~FlushToZero() { asm volatile("msr fpcr, %0" : : "r"(saved_)); }
#endif

 private:
  [[maybe_unused]] uint64_t saved_;
};

}  // namespace evogym::fast
