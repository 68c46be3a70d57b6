// Bounding boxes, and a tree that finds those that touch a given one.
#pragma once

#include <vector>

#include "scene.h"

namespace evogym {

struct Box {
  Vec2 low, high;

  Box grown(double margin) const {
    return {low - Vec2{margin, margin}, high + Vec2{margin, margin}};
  }
  bool touches(const Box& other) const {
    return (low.x <= other.high.x) & (other.low.x <= high.x) & (low.y <= other.high.y) &
           (other.low.y <= high.y);
  }
};

inline Box box_of(const Cell& cell, const Vec2* position) {
  const Vec2 a = position[cell.corners[0]], b = position[cell.corners[1]];
  const Vec2 c = position[cell.corners[2]], d = position[cell.corners[3]];
  return {min(min(a, b), min(c, d)), max(max(a, b), max(c, d))};
}

// Each node holds four boxes, tested at once. Boxes are grouped in the order given: cells come
// row by row, so that neighbours in the list are neighbours in space and nothing needs sorting.
class BoxTree {
 public:
  void build(const std::vector<Box>& boxes) {
    level_boxes_ = boxes;
    nodes_.clear();
    level_starts_.clear();
    do {
      level_starts_.push_back(static_cast<int>(nodes_.size()));
      add_level();
    } while (level_boxes_.size() > kTopNodes);
  }

  // Calls visit(index) for every box that touches the query, in ascending order.
  template <typename Visit>
  void for_each_touching(const Box& query, Visit&& visit) const {
    const Node wide{query.low.x, query.low.y, query.high.x, query.high.y};
    const int top = static_cast<int>(level_starts_.size()) - 1;
    for (int node = 0; node < static_cast<int>(level_boxes_.size()); ++node) {
      descend(top, node, wide, visit);
    }
  }

 private:
  // Scanning this many nodes is quicker than another level of unpredictable branches.
  static constexpr size_t kTopNodes = 12;

  struct Node {
    Vec4 low_x, low_y, high_x, high_y;
  };

  // Packs level_boxes_ into nodes, and replaces them with the boxes of those nodes.
  void add_level() {
    const Box nothing{{kInfinity, kInfinity}, {-kInfinity, -kInfinity}};
    const size_t count = (level_boxes_.size() + 3) / 4;
    level_boxes_.resize(4 * count, nothing);
    for (size_t n = 0; n < count; ++n) {
      const Box* b = &level_boxes_[4 * n];
      const Vec4 low02(b[0].low, b[2].low), low13(b[1].low, b[3].low);
      const Vec4 high02(b[0].high, b[2].high), high13(b[1].high, b[3].high);
      nodes_.push_back(
          {evens(low02, low13), odds(low02, low13), evens(high02, high13), odds(high02, high13)});
      level_boxes_[n] = {min(min(b[0].low, b[1].low), min(b[2].low, b[3].low)),
                         max(max(b[0].high, b[1].high), max(b[2].high, b[3].high))};
    }
    level_boxes_.resize(count);
  }

  template <typename Visit>
  void descend(int level, int index, const Node& query, Visit& visit) const {
    const Node& node = nodes_[level_starts_[level] + index];
    const Vec4 gap = max(max(node.low_x - query.high_x, query.low_x - node.high_x),
                         max(node.low_y - query.high_y, query.low_y - node.high_y));
    for (LaneMask hits = kAllLanes & ~less(0.0, gap); hits; hits &= hits - 1) {
      const int child = 4 * index + first_lane(hits);
      if (level == 0) {
        visit(child);
      } else {
        descend(level - 1, child, query, visit);
      }
    }
  }

  std::vector<Box> level_boxes_;
  std::vector<Node> nodes_;
  std::vector<int> level_starts_;
};

}  // namespace evogym
