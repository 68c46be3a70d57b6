// What the handler and a library of lanes know of each other. Those libraries hold nothing of XLA,
// whose headers take longer to compile than the physics.
#pragma once

#include "common/slots.h"

namespace evogym {

constexpr int kMostLanes = 16;

// One world's control step. The worlds of a group have tables of the same sizes.
struct LaneJob {
  SlotTables tables;
  Motion<const PairRow<float>> before;
  Drive<float> drive;
  Motion<PairRow<float>> after;
  Table<bool> touching;
  Report report;
};

struct LaneKernel {
  int lanes;
  // For 1 to `lanes` jobs. Returns null, or what is wrong with the tables.
  const char* (*step)(LaneJob* jobs, int count, Method method);
};

}  // namespace evogym
