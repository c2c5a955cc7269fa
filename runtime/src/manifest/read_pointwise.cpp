#include "manifest/read_pointwise.hpp"

#include <algorithm>

namespace kerndock::manifest {
namespace {

/// Empty for a buffer that has gaps, or no stated extents.
std::string extents_of(const schema::Parameter& buffer) {
  std::vector<std::string> extents;
  for (const schema::Dimension& dimension : buffer.dimensions) {
    extents.push_back(replace_all(dimension.extent.source(), " ", ""));
  }
  return buffer.is_strided() ? "" : join(extents, ", ");
}

}  // namespace

void mark_pointwise_buffers(const TomlValue& promise, schema::Signature& signature) {
  std::vector<schema::Parameter>& parameters = signature.parameters;
  const auto first = std::ranges::find_if(parameters, &schema::Parameter::is_written);
  if (first == parameters.end()) promise.refuse("a pointwise kernel must write some buffer");
  const std::string extents = extents_of(*first);
  for (schema::Parameter& buffer : parameters) {
    if (buffer.is_written() && extents_of(buffer).empty()) {
      promise.refuse(
          text("a pointwise kernel writes only buffers that have extents and no "
               "strides, and {} is not one",
               buffer.name));
    }
    buffer.is_pointwise = buffer.is_buffer() && extents_of(buffer) == extents;
    if (buffer.is_written() && !buffer.is_pointwise) {
      promise.refuse(
          text("a pointwise kernel writes buffers of one extent, but {} is [{}] and {} "
               "is [{}]",
               first->name, extents, buffer.name, extents_of(buffer)));
    }
  }
}

}  // namespace kerndock::manifest
