// A world as its team holds it during a control step: in shared memory, if it fits.
//
// In float32 a point, a link and a cell are each an odd multiple of 16 bytes long. So threads that
// take consecutive ones read from different banks.
#pragma once

#include "common/boxes.h"
#include "common/integration.h"
#include "common/springs.h"
#include "launch.h"

namespace evogym::team {

// What float64 has in place of float32's care for rounding.
template <typename Real>
struct Forms {
  static constexpr bool kIsFast = false;
  using Spring = PlainSpring<Real>;
};
template <>
struct Forms<float> {
  static constexpr bool kIsFast = true;
  using Spring = evogym::Spring<float>;
};

// A point finds its springs and its cells along chains. An entry is 2·link + end, or
// 4·cell + corner, and names the next one.
constexpr int32_t kEndOfChain = -1;

template <typename Real>
struct alignas(16) Point {
  Pair<Real> position;  // from the world's origin
  Pair<Real> glide;     // the velocity, as integration.h keeps it
  Halfway<Pair<Real>> halfway;
  union {
    Pair<Real> true_velocity;
    Pair<Real> last_position;  // from when it has moved until the substep ends
  };
  Pair<Real> searched_at;
  Pair<Real> held_force;  // through a substep: contacts and the external force
  union {
    Pair<Real> rounding;      // in float32, where every mass is 1
    Pair<Real> inverse_mass;  // in float64
  };
  int32_t first_link, first_cell;
  int32_t rigid_levels;  // so far, while they are laid out
  bool is_present, is_free_in_x, is_free_in_y;
  bool was_under_floor;
};

template <typename Real>
struct alignas(16) Link {
  static constexpr int kPoints = 2;

  int32_t points[kPoints], next[kPoints];  // the points are kAbsent if there is no such spring
  Pair<Real> earlier, later;               // its pull on the first point, at two stages
  typename Forms<Real>::Spring spring;
};

template <typename Real>
struct alignas(16) Cell {
  static constexpr int kPoints = 4;

  int32_t points[kPoints], next[kPoints];  // the points are kAbsent if it takes no part
  Pair<Real> forces[kPoints];              // of its contacts, on each corner
  BoxOf<Real> box;                         // at the last search
  Real squared_sink_depth;
  int32_t object, row, column;
  int32_t candidates_end;
  int32_t folds;    // robot cells that meet this one, though far from it in the body
  uint8_t sides;    // bit k for a surface side k
  uint8_t touched;  // bit k if corner k has met another object
  bool is_robot;

  EVOGYM_INLINE bool has(int32_t point) const {
    return (points[0] == point) | (points[1] == point) | (points[2] == point) |
           (points[3] == point);
  }
};

// A corner of the cell `guest` that may lie in the cell `host`. Static cell i is ~i. A candidate
// works for one of the two, so between moving cells there is one for each.
template <typename Real>
struct alignas(8) Candidate {
  Pair<Real> forces[2];  // on the corner `pushed` of the cell that it works for, and on the next
  int32_t guest, host;
  Real squared_sink_depth;
  uint8_t corner;
  bool is_for_guest;
  uint8_t pushed;  // or kNoCorner
  uint8_t touched;
};
constexpr uint8_t kNoCorner = 4;

struct RigidEntry {
  int32_t link, level;
};

// The lowest and highest point that a run of links or cells has.
struct Span {
  int32_t lowest, highest;
};
constexpr int kSpanLength = 16;
constexpr int kRunLength = 32;  // cells with one box round them, and a bit each in a word

EVOGYM_INLINE int runs_in(int count, int length) { return (count + length - 1) / length; }

template <typename Real>
struct alignas(16) Header {
  ConstantsOf<Real> constants;
  TimeStep<Real> step;
  Pair<Real> origin;
  int32_t robot_cells_end, rigid_levels, candidates;
};

// More candidates than this are resolved in several rounds.
EVOGYM_INLINE int room_for_candidates(const Counts& slots) {
  return kWarp * (runs_in(2 * slots.cells, kWarp) + 1);
}

template <typename Real>
Layout layout_for(const Counts& slots) {
  Layout layout{};
  layout.end = sizeof(Header<Real>);
  const auto take = [&](int64_t count, int64_t bytes_each) {
    const int64_t begin = layout.end;
    layout.end += (count * bytes_each + 15) / 16 * 16;
    return begin;
  };
  layout.points = take(slots.points, sizeof(Point<Real>));
  layout.links = take(slots.springs, sizeof(Link<Real>));
  layout.inverse_squares = take(slots.springs, sizeof(Real));
  layout.cells = take(slots.cells, sizeof(Cell<Real>));
  layout.run_boxes = take(runs_in(slots.cells, kRunLength), sizeof(BoxOf<Real>));
  layout.spans =
      take(runs_in(slots.springs, kSpanLength) + runs_in(slots.cells, kSpanLength), sizeof(Span));
  layout.rigid_links = take(slots.rigid_sides, sizeof(int32_t));
  layout.level_ends = take(slots.rigid_sides, sizeof(int32_t));
  // Until the first search, the candidates' memory holds the rigid entries.
  const int64_t for_entries = slots.rigid_sides * int64_t{sizeof(RigidEntry)};
  const int64_t for_candidates = room_for_candidates(slots) * int64_t{sizeof(Candidate<Real>)};
  layout.candidates = take(1, for_entries > for_candidates ? for_entries : for_candidates);
  return layout;
}

template <typename Source>
struct World {
  using Real = typename Source::Real;
  using Vector = Pair<Real>;
  static constexpr bool kIsFast = Forms<Real>::kIsFast;

  const Source source;
  const Counts counts;
  Header<Real>& header;
  Point<Real>* const points;
  Link<Real>* const links;
  Real* const inverse_squares;  // of the links' initial lengths
  Cell<Real>* const cells;
  BoxOf<Real>* const run_boxes;
  Span* const spans;  // of the links, then of the cells
  int32_t *const rigid_links, *const level_ends;
  RigidEntry* const rigid_entries;
  Candidate<Real>* const candidates;

  EVOGYM_INLINE World(const Source& source, uint8_t* memory, const Layout& at)
      : source(source),
        counts(source.counts()),
        header(*reinterpret_cast<Header<Real>*>(memory)),
        points(reinterpret_cast<Point<Real>*>(memory + at.points)),
        links(reinterpret_cast<Link<Real>*>(memory + at.links)),
        inverse_squares(reinterpret_cast<Real*>(memory + at.inverse_squares)),
        cells(reinterpret_cast<Cell<Real>*>(memory + at.cells)),
        run_boxes(reinterpret_cast<BoxOf<Real>*>(memory + at.run_boxes)),
        spans(reinterpret_cast<Span*>(memory + at.spans)),
        rigid_links(reinterpret_cast<int32_t*>(memory + at.rigid_links)),
        level_ends(reinterpret_cast<int32_t*>(memory + at.level_ends)),
        rigid_entries(reinterpret_cast<RigidEntry*>(memory + at.candidates)),
        candidates(reinterpret_cast<Candidate<Real>*>(memory + at.candidates)) {}

  EVOGYM_INLINE Vector widen(PairRow<typename Source::Stored> position) const {
    return {source.widen(position.x), source.widen(position.y)};
  }
  // Float64 has no need of one.
  EVOGYM_INLINE Vector origin() const { return kIsFast ? header.origin : Vector{0, 0}; }

  EVOGYM_INLINE Vector vector_of(const Link<Real>& link) const {
    return points[link.points[1]].position - points[link.points[0]].position;
  }
  EVOGYM_INLINE BoxOf<Real> box_of(const Cell<Real>& cell) const {
    return BoxOf<Real>::around(points[cell.points[0]].position, points[cell.points[1]].position,
                               points[cell.points[2]].position, points[cell.points[3]].position);
  }

  // Calls visit(link, the sign of its pull on the point), always in the same order.
  template <typename Visit>
  EVOGYM_INLINE void for_each_link(const Point<Real>& point, Visit visit) const {
    for (int32_t entry = point.first_link; entry != kEndOfChain;) {
      const Link<Real>& link = links[entry >> 1];
      visit(link, entry & 1 ? Real(-1) : Real(1));
      entry = link.next[entry & 1];
    }
  }
  // Calls visit(cell, which of its corners the point is).
  template <typename Visit>
  EVOGYM_INLINE void for_each_cell(const Point<Real>& point, Visit visit) const {
    for (int32_t entry = point.first_cell; entry != kEndOfChain;) {
      const Cell<Real>& cell = cells[entry >> 2];
      visit(cell, entry & 3);
      entry = cell.next[entry & 3];
    }
  }
};

EVOGYM_INLINE bool is_below(int64_t index, int64_t size) { return index >= 0 && index < size; }

}  // namespace evogym::team
