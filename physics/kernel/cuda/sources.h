// One world of a launch, whichever kind of tables it has. A Source says what the arithmetic is done
// in, and how stored numbers are turned into that and back.
#pragma once

#include "common/arithmetic.h"
#include "common/spawn.h"
#include "launch.h"

namespace evogym::team {

template <typename Real>
struct PointEntry {
  int32_t source;  // its index in the state's arrays
  bool is_sound, is_present, is_free_in_x, is_free_in_y;
  Pair<Real> mass;
};

template <typename Launch, typename Arithmetic, typename StoredNumber>
struct PlainSource {
  using Real = Arithmetic;
  using Stored = StoredNumber;

  const Launch& launch;
  Place place;

  template <typename Row>
  EVOGYM_INLINE Table<Row> operator[](const Strided<Row>& array) const {
    return array[place];
  }
  EVOGYM_INLINE Real widen(Stored coordinate) const { return coordinate; }
  EVOGYM_INLINE Stored narrow(Real coordinate) const { return Stored(coordinate); }
  EVOGYM_INLINE Real widen_length(Stored length) const { return length; }
  EVOGYM_INLINE Real widen_goal(Stored goal, Stored) const { return goal; }
};

template <typename Stored>
struct ExactSource : PlainSource<ExactLaunch<Stored>, double, Stored> {
  EVOGYM_INLINE Counts counts() const { return this->launch.counts[this->place][0]; }
  EVOGYM_INLINE PointEntry<double> point(int p) const {
    const PointRow row = this->launch.points[this->place][p];
    const PairRow<Stored> mass = this->launch.masses[this->place][p];
    return {row.source, true, true, !row.pinned_x, !row.pinned_y, {mass.x, mass.y}};
  }
  EVOGYM_INLINE SpringRow spring(int s) const { return this->launch.springs[this->place][s]; }
};

template <typename Real>
struct SlotSource : PlainSource<FastLaunch, Real, float> {
  EVOGYM_INLINE Counts counts() const { return this->launch.slots; }
  EVOGYM_INLINE PointEntry<Real> point(int p) const {
    const int32_t kind = this->launch.points[this->place][p];
    const bool is_free = kind == kFreePoint, is_present = is_free || kind == kPinnedPoint;
    return {p, is_present || kind == kAbsentPoint, is_present, is_free, is_free, {1, 1}};
  }
  EVOGYM_INLINE SpringRow spring(int s) const {
    const SpringEndsRow ends = this->launch.springs[this->place][s];
    return {s, ends.a, ends.b};
  }
};

// The first step of a fast episode. common/spawn.h says why it is in float64.
struct SpawnSource : SlotSource<double> {
  // Not inlined: it is long and is wanted in many places.
  static EVOGYM_NOINLINE double widen_on(Lattice lattice, float x) { return lattice.widen(x); }

  EVOGYM_INLINE Lattice lattice() const { return Lattice(launch.cell_size); }
  EVOGYM_INLINE double widen(float coordinate) const { return widen_on(lattice(), coordinate); }
  EVOGYM_INLINE float narrow(double coordinate) const { return lattice().narrow(coordinate); }
  EVOGYM_INLINE double widen_length(float length) const { return lattice().widen_length(length); }
  EVOGYM_INLINE double widen_goal(float goal, float length) const {
    return double{goal} / length * widen_length(length);
  }
};

}  // namespace evogym::team
