// An episode's first step is taken in float64, from the very bits that EvoGym starts from.
//
// Objects start on a lattice, touching, and last bits decide which corners meet. In float32 those
// bits are as large as the first moves, so a loose box would set off the wrong way, and the same
// wrong way for every robot: a bias. One step later, nothing is so finely balanced.
#pragma once

#include "tables.h"

namespace evogym {

inline bool is_at_spawn(const Motion<const PairRow<float>>& motion) {
  for (int64_t p = 0; p < motion.velocities.size; ++p) {
    if (motion.velocities[p].x != 0 || motion.velocities[p].y != 0) return false;
  }
  return true;
}

// In float32 a corner is as many last bits off the lattice as in float64: see rounding.py.
class Lattice {
 public:
  explicit Lattice(double cell_size) : cell_size_(cell_size) {}

  double widen(float coordinate) const {
    const double line = nearest_line(coordinate), offset = coordinate - double{float(line)};
    return is_last_bits(offset, line) ? line + offset / kUlpRatio : coordinate;
  }

  float narrow(double coordinate) const {
    const double line = nearest_line(coordinate), offset = (coordinate - line) * kUlpRatio;
    return is_last_bits(offset, line) ? float(line) + offset : coordinate;
  }

  // Of a cell's side or diagonal. Any other is taken as it is.
  double widen_length(float length) const {
    const double square = rounded(cell_size_ * cell_size_), diagonal = sqrt(2 * square);
    return length == float(cell_size_) ? cell_size_ : length == float(diagonal) ? diagonal : length;
  }

 private:
  static constexpr double kUlpRatio = 1 << 29;

  // Keeps a product from being fused with the sum that follows.
  static double rounded(volatile double product) { return product; }

  double nearest_line(double x) const { return rounded(rint(x / cell_size_) * cell_size_); }

  // A corner's rounding comes from its object's far end, which may be 10 or more further out.
  static bool is_last_bits(double offset, double line) {
    return abs(offset) < 4e-7 * (10 + abs(line));
  }

  double cell_size_;
};

}  // namespace evogym
