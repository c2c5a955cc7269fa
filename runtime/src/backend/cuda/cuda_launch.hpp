#pragma once

// What a launch says besides its sizes, in the driver's terms.

#include <cuda.h>

#include <array>

#include "schema/geometry.hpp"

namespace kerndock::backend::cuda {

using Attributes = std::array<CUlaunchAttribute, 2>;

/// Returns how many there are.
[[gnu::noinline]] inline unsigned fill_attributes(const schema::Geometry& geometry,
                                                  Attributes& attributes) {
  attributes = {};
  unsigned count = 0;
  if (geometry.has_cluster()) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {geometry.cluster[0], geometry.cluster[1],
                                            geometry.cluster[2]};
  }
  if (geometry.cooperative) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[count++].value.cooperative = 1;
  }
  return count;
}

}  // namespace kerndock::backend::cuda
