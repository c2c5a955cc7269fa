#pragma once

#include <memory>
#include <string_view>

#include "base/text.hpp"

namespace spdlog {
class logger;
}

namespace kerndock {

enum class LogLevel { trace, debug, info, warn, error, off };

/// Throws if `name` is not a level.
LogLevel parse_log_level(std::string_view name);

/// A private logger on standard error. It never touches the host's own use of spdlog.
class Log {
 public:
  explicit Log(LogLevel level);

  void write(LogLevel level, std::string_view message) const;

  template <class... Values>
  void info(fmt::format_string<const Values&...> pattern, const Values&... values) const {
    if (level_ <= LogLevel::info) write(LogLevel::info, text(pattern, values...));
  }
  template <class... Values>
  void warn(fmt::format_string<const Values&...> pattern, const Values&... values) const {
    if (level_ <= LogLevel::warn) write(LogLevel::warn, text(pattern, values...));
  }

 private:
  LogLevel level_;
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace kerndock
