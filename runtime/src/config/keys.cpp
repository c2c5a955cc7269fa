#include "config/keys.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "base/log.hpp"

namespace kerndock::config {

namespace {

using Unit = std::pair<std::string_view, double>;

/// A number and one of the units, in the unit whose size is 1. Negative if it is no such thing.
double measure(const std::string& spelling, std::span<const Unit> units) {
  double number = -1;
  const char* const last = spelling.data() + spelling.size();
  const char* end = std::from_chars(spelling.data(), last, number).ptr;
  const auto unit = std::ranges::find(units, trim({end, last}), &Unit::first);
  return unit != units.end() ? number * unit->second : -1;
}

}  // namespace

std::uint64_t parse_size(std::string_view key, const std::string& spelling) {
  constexpr std::array<Unit, 10> units{{{"", 1},
                                        {"B", 1},
                                        {"KB", 1e3},
                                        {"MB", 1e6},
                                        {"GB", 1e9},
                                        {"TB", 1e12},
                                        {"KiB", 0x1p10},
                                        {"MiB", 0x1p20},
                                        {"GiB", 0x1p30},
                                        {"TiB", 0x1p40}}};
  const double size = measure(spelling, units);
  if ((size == 0 || size >= 1) && size < 0x1p63) return static_cast<std::uint64_t>(size);
  fail(Code::bad_config, "{} is '{:.80}', but must be a size such as \"8GiB\" or \"500MB\"", key,
       spelling);
}

Duration parse_duration(std::string_view key, const std::string& spelling) {
  constexpr std::array<Unit, 4> units{{{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}}};
  const double seconds = spelling == "0" ? 0 : measure(spelling, units);
  if (seconds >= 0) return Duration(seconds);
  fail(Code::bad_config, "{} is '{:.80}', but must be a time such as \"2s\" or \"500ms\"", key,
       spelling);
}

int parse_number(std::string_view key, const std::string& spelling) {
  if (const std::optional<int> number = parse_count(spelling)) return *number;
  fail(Code::bad_config, "{} is '{:.80}', but must be a whole number, from 0 up", key, spelling);
}

void check_isolation(const Config& config) {
  constexpr int most_spares = 16;
  constexpr std::chrono::milliseconds least_time{1};
  constexpr std::chrono::hours most_time{24};
  const double seconds = config.timeout.count();
  if (seconds != 0 &&
      !(seconds >= Duration(least_time).count() && seconds <= Duration(most_time).count())) {
    fail(Code::bad_config,
         "plugins.timeout is {} s, but must be from 1 ms to 24 hours, or 0 for none", seconds);
  }
  if (config.spare_workers < 0 || config.spare_workers > most_spares) {
    fail(Code::bad_config, "plugins.spare_workers is {}, but must be from 0 to {}",
         config.spare_workers, most_spares);
  }
  for (const std::string& pattern : config.isolate) {
    if (!pattern.empty() && pattern.find('.') == std::string::npos) continue;
    fail(Code::bad_config,
         "plugins.isolate has '{:.80}', which no plugin could be called; a plugin is isolated as a "
         "whole",
         pattern);
  }
}

void check_values(const Config& config) {
  check_isolation(config);
  backend::check_device_name(config.device);
  parse_log_level(config.log_level);
}

}  // namespace kerndock::config
