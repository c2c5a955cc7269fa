#include "config/keys.hpp"

#include <charconv>
#include <utility>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "base/log.hpp"

namespace kerndock::config {

std::uint64_t parse_size(std::string_view key, const std::string& spelling) {
  constexpr std::array<std::pair<std::string_view, double>, 10> units{{{"", 1},
                                                                       {"B", 1},
                                                                       {"KB", 1e3},
                                                                       {"MB", 1e6},
                                                                       {"GB", 1e9},
                                                                       {"TB", 1e12},
                                                                       {"KiB", 0x1p10},
                                                                       {"MiB", 0x1p20},
                                                                       {"GiB", 0x1p30},
                                                                       {"TiB", 0x1p40}}};
  double number = -1;
  const char* end = std::from_chars(spelling.data(), spelling.data() + spelling.size(), number).ptr;
  for (const auto& [unit, bytes] : units) {
    const double size = number * bytes;
    if (trim(end) == unit && (size == 0 || size >= 1) && size < 0x1p63) {
      return static_cast<std::uint64_t>(size);
    }
  }
  fail(Code::bad_config, "{} is '{:.80}', but must be a size such as \"8GiB\" or \"500MB\"", key,
       spelling);
}

void check_names(const Config& config) {
  backend::check_device_name(config.device);
  parse_log_level(config.log_level);
}

}  // namespace kerndock::config
