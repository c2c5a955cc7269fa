#include "manifest/spelled_out.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kerndock::manifest {
namespace {

constexpr std::size_t max_spelled_out_bytes = std::size_t{8} << 20;
constexpr std::size_t max_spelled_out_steps = 16384;

/// About how many bytes a value takes as text.
std::size_t spelled_size(const TomlValue& value) {
  std::size_t bytes = 4;
  if (value.kind() == TomlValue::Kind::string) bytes += value.string().size();
  if (value.kind() == TomlValue::Kind::array) {
    for (const TomlValue& item : value.items()) bytes += spelled_size(item);
  }
  if (value.kind() == TomlValue::Kind::table) {
    for (const TomlValue& member : value.members()) {
      bytes += member.key().size() + spelled_size(member);
    }
  }
  return bytes;
}

}  // namespace

void check_spelled_out_size(const TomlValue& kernels) {
  std::size_t total = 0;
  std::size_t steps = 0;
  for (const TomlValue& kernel : kernels.members()) {
    std::size_t own = 0;
    for (const TomlValue& value : kernel.members()) {
      const std::string& key = value.key();
      if (key != "doc" && key != "meta" && key != "check" && key != "variants" && key != "types" &&
          key != "constants") {
        own += value.key().size() + spelled_size(value);
      }
    }
    std::size_t combinations = 1;
    if (const TomlValue* types = kernel.find("types")) {
      for (const TomlValue& choices : types->members()) {
        combinations = std::min(combinations * choices.one_or_more().size(), max_functions);
        own += choices.key().size();
      }
    }
    if (const TomlValue* list = kernel.find("steps")) {
      steps += combinations * list->one_or_more().size();
    }
    if (steps > max_spelled_out_steps) {
      kernel.refuse(text("written out for each of their types, the kernels have more than {} steps",
                         max_spelled_out_steps));
    }
    const TomlValue* variants = kernel.find("variants");
    total += combinations * (variants != nullptr
                                 ? own * (variants->items().size() + 1) + spelled_size(*variants)
                                 : own);
    if (total > max_spelled_out_bytes) {
      kernel.refuse(
          text("written out for each of their types and variants, the kernels pass the limit of {} "
               "bytes",
               max_spelled_out_bytes));
    }
  }
}

}  // namespace kerndock::manifest
