// What a recipe has to do for a shape, from quantisation, occupancy and traffic. The rates are a
// typical device's, so the times only rank recipes until measurements correct them.
#pragma once

#include "gemm/device_info.h"
#include "gemm/recipe.h"
#include "gemm/shape.h"

namespace gemmtune {

struct Cost {
  // These times overlap one another. All times are in microseconds.
  double arithmetic = 0;
  double cacheTraffic = 0;
  double memoryTraffic = 0;
  double latency = 0;
  // These times come after those, and add to them.
  double output = 0;
  double reduction = 0;  // of a split K
  double fixed = 0;      // launching and repacking
  double repacking = 0;  // that part of `fixed`

  // These describe the work of the busiest compute unit or thread.
  double tiles = 1;
  double tilesK = 1;
  double threadsAtOnce = 1;
  double evenness = 1;  // the average unit's tiles over its own
  // Thread blocks go to the first free slots, so a partial wave can fill some units and leave
  // others.
  double extraTiles = 0;  // that the busiest unit then has
  double waves = 1;
  // Whether one wave is enough depends on how many registers the compiler happens to take.
  bool dependsOnRegisters = false;

  double microseconds() const;
};

// Returns the flops per microsecond of one H100 SM, with its fastest instructions for the type.
double gpuFlopsPerUnit(DataType type);
double operandBytesOf(const ProblemType& type, const Shape& shape);

// The recipe must serve the shape. Operands count as aligned where their strides are.
Cost costOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
            const DeviceInfo& device);

}  // namespace gemmtune
