#pragma once

// A compiled parameter's offset and size, as cubins, PTX and the driver all give them.

#include <cstdint>

namespace kerndock::image {

/// Where a compiled kernel has one of its parameters.
struct ParameterPlace {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  friend bool operator==(const ParameterPlace&, const ParameterPlace&) = default;
};

}  // namespace kerndock::image
