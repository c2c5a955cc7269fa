#pragma once

// How a device's name may be spelled.

#include <optional>
#include <string_view>

#include "base/fail.hpp"

namespace kerndock {

/// Throws unless it could name a device. Returns N for `cuda:N`, and 0 for `cuda`.
inline std::optional<int> check_device_name(std::string_view name) {
  if (name == "auto" || name == "cpu" || name == "local-rank") return std::nullopt;
  if (name == "cuda") return 0;
  constexpr std::string_view prefix = "cuda:";
  const std::optional<int> ordinal =
      name.starts_with(prefix) ? parse_count(name.substr(prefix.size())) : std::nullopt;
  if (ordinal) return ordinal;
  fail(Code::bad_config, "the device is '{}', but must be auto, cpu, cuda or cuda:N, or local-rank",
       name);
}

}  // namespace kerndock
