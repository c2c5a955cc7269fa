#pragma once

// What a cubin or PTX shows of its kernels' parameters, where there is no source to ask.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compile/description.hpp"
#include "image/image.hpp"
#include "image/parameter_place.hpp"

namespace kerndock {

struct CompiledKernel {
  std::string name;
  std::vector<ParameterPlace> places;
  /// The parameters' types, from the mangled name. Empty for a plain one.
  std::vector<Description> types;
};

struct CompiledImage {
  std::vector<CompiledKernel> kernels;
  /// Each global's size, by name.
  std::map<std::string, std::uint64_t> variables;
};

CompiledImage read_compiled(const Image& image);

/// Whether the manifest's `entry` names the function or variable that is compiled as `symbol`.
bool is_spelled(const std::string& entry, const std::string& symbol);

}  // namespace kerndock
