// Bounding boxes, and lists of them that are searched a register at a time.
#pragma once

#include <algorithm>
#include <vector>

#include "scene.h"

namespace evogym {

struct Box {
  Vec2 low, high;

  Box grown(double margin) const { return {low - margin, high + margin}; }
  Box joined(const Box& other) const { return {min(low, other.low), max(high, other.high)}; }
  bool touches(const Box& other) const { return !(less(other.high, low) | less(high, other.low)); }
  bool contains(const Box& other) const { return !(less(other.low, low) | less(high, other.high)); }
};

constexpr Box kNowhere{{kInfinity, kInfinity}, {-kInfinity, -kInfinity}};

inline Box box_of(const Cell& cell, const Vec2* position) {
  const Vec2 a = position[cell.corners[0]], b = position[cell.corners[1]];
  const Vec2 c = position[cell.corners[2]], d = position[cell.corners[3]];
  return {min(min(a, b), min(c, d)), max(max(a, b), max(c, d))};
}

// Rounding keeps the order of numbers, so boxes that touch still do in single precision.
struct RoundedBox {
  float low_x, low_y, high_x, high_y;

  RoundedBox(float x, float y) : low_x(x), low_y(y), high_x(x), high_y(y) {}
  RoundedBox(const Box& box)
      : low_x(box.low[kX]), low_y(box.low[kY]), high_x(box.high[kX]), high_y(box.high[kY]) {}
};

// One box in each lane.
struct BoxLanes {
  Floats low_x, low_y, high_x, high_y;

  static BoxLanes empty() {
    const Floats none = Floats{} + std::numeric_limits<float>::quiet_NaN();  // fails every test
    return {none, none, none, none};
  }
  void set(int lane, const RoundedBox& box) {
    low_x[lane] = box.low_x, low_y[lane] = box.low_y;
    high_x[lane] = box.high_x, high_y[lane] = box.high_y;
  }
  Ints touch(const RoundedBox& box) const {
    return (low_x <= box.high_x) & (high_x >= box.low_x) & (low_y <= box.high_y) &
           (high_y >= box.low_y);
  }
};

// A run of the scene's cells in groups, each with a box round it. Cells are grouped in the order
// given: they come row by row, so neighbours in the list are neighbours in space.
class CellGroups {
 public:
  struct Group {
    int first_cell;
    BoxLanes boxes;
    Ints corners[4];
    Floats row, column;
    Ints is_robot;
  };

  // Takes the cells from `first` up to `end`, without their boxes.
  void assign(const Scene& scene, int first, int end) {
    end_ = end;
    groups_.resize((end - first + kSearchLanes - 1) / kSearchLanes);
    bounds_.assign((groups_.size() + kSearchLanes - 1) / kSearchLanes, BoxLanes::empty());
    for (Group& group : groups_) {
      group.first_cell = first;
      group.boxes = BoxLanes::empty();
      for (int lane = 0; lane < kSearchLanes && first < end; ++lane) {
        const Cell& cell = scene.cells[first++];
        for (int k = 0; k < 4; ++k) group.corners[k][lane] = cell.corners[k];
        group.row[lane] = cell.row, group.column[lane] = cell.column;
        group.is_robot[lane] = -cell.is_robot;
      }
    }
  }

  // `boxes` has one for each cell of the scene.
  void set_boxes(const std::vector<Box>& boxes, double margin) {
    for (size_t g = 0; g < groups_.size(); ++g) {
      Group& group = groups_[g];
      Box bound = kNowhere;
      for (int lane = 0; lane < std::min(kSearchLanes, end_ - group.first_cell); ++lane) {
        const Box box = boxes[group.first_cell + lane].grown(margin);
        group.boxes.set(lane, box);
        bound = bound.joined(box);
      }
      bounds_[g / kSearchLanes].set(g % kSearchLanes, bound);
    }
  }

  // Calls visit(group) for every group whose box touches the query.
  template <typename Visit>
  void for_each_near(const RoundedBox& query, Visit&& visit) const {
    for (size_t b = 0; b < bounds_.size(); ++b) {
      for (LaneMask hits = true_lanes(bounds_[b].touch(query)); hits; hits &= hits - 1) {
        visit(groups_[kSearchLanes * b + first_lane(hits)]);
      }
    }
  }

 private:
  int end_ = 0;
  std::vector<Group> groups_;
  std::vector<BoxLanes> bounds_;
};

}  // namespace evogym
