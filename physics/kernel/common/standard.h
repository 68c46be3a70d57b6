// The little that this folder needs of the standard library, which NVRTC does not have.
#pragma once

#ifdef __CUDACC_RTC__

// For the small steps of a hot loop, whose vectors must stay in registers.
#define EVOGYM_INLINE __forceinline__
#define EVOGYM_NOINLINE __noinline__
#define EVOGYM_UNROLL _Pragma("unroll")
#define EVOGYM_NO_UNROLL _Pragma("unroll 1")  // spares registers, and the time to compile
#define FP_FAST_FMA 1

namespace evogym {

using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint32_t = unsigned;

EVOGYM_INLINE float abs(float x) { return ::fabsf(x); }
EVOGYM_INLINE double abs(double x) { return ::fabs(x); }
EVOGYM_INLINE float sqrt(float x) { return ::sqrtf(x); }
EVOGYM_INLINE double sqrt(double x) { return ::sqrt(x); }
EVOGYM_INLINE float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
EVOGYM_INLINE double fma(double a, double b, double c) { return ::fma(a, b, c); }
EVOGYM_INLINE double rint(double x) { return ::rint(x); }
EVOGYM_INLINE float infinity() { return __int_as_float(0x7f800000); }
// Long, and seldom reached.
__noinline__ inline float tanh(float x) { return ::tanhf(x); }
__noinline__ inline double tanh(double x) { return ::tanh(x); }

}  // namespace evogym

#else

#include <cmath>
#include <cstdint>

#ifndef EVOGYM_INLINE
#define EVOGYM_INLINE inline __attribute__((always_inline))
#endif
#define EVOGYM_NOINLINE __attribute__((noinline))
#define EVOGYM_UNROLL
#define EVOGYM_NO_UNROLL

namespace evogym {

using std::abs;
using std::fma;
using std::rint;
using std::sqrt;
using std::tanh;

constexpr float infinity() { return HUGE_VALF; }

}  // namespace evogym

#endif
