// Bounding boxes, one in each lane.
#pragma once

#include "common/boxes.h"
#include "group.h"

namespace evogym::fast {

using Box = BoxOf<Lanes>;

EVOGYM_INLINE Box box_of(const Cell& cell) {
  return Box::around(cell.corners[0]->position, cell.corners[1]->position,
                     cell.corners[2]->position, cell.corners[3]->position);
}

}  // namespace evogym::fast
