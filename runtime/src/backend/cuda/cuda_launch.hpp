#pragma once

// A bound call in the driver's terms.

#include <cuda.h>

#include <array>

#include "bind/call.hpp"

namespace kerndock::backend::cuda {

/// The geometry has been checked against the device's limits, so it fits.
inline unsigned slot_of(const bind::Call& call, int slot) {
  return static_cast<unsigned>(call.values[slot]);
}

inline void** parameters_of(const bind::Call& call) {
  return const_cast<void**>(call.pointers.data());
}

using Attributes = std::array<CUlaunchAttribute, 2>;

/// Returns how many there are.
[[gnu::noinline]] inline unsigned fill_attributes(const bind::Call& call, Attributes& attributes) {
  attributes = {};
  unsigned count = 0;
  const auto cluster = call.axes(schema::slot::cluster);
  if ((cluster[0] | cluster[1] | cluster[2]) != 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {slot_of(call, schema::slot::cluster),
                                            slot_of(call, schema::slot::cluster + 1),
                                            slot_of(call, schema::slot::cluster + 2)};
  }
  if (call.variant->cooperative) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[count++].value.cooperative = 1;
  }
  return count;
}

}  // namespace kerndock::backend::cuda
