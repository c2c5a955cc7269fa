#pragma once

// The runtime's log: its levels, and where it is written.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "base/text.hpp"

namespace kerndock {

enum class LogLevel { trace, debug, info, warn, error, off };

/// Throws if `name` is not a level.
LogLevel parse_log_level(std::string_view name);

/// Any thread may use it. It takes no lock, so a forked child may too.
class Log {
 public:
  using Sink = std::function<void(std::string_view level, std::string_view message)>;

  /// A `file`, which is added to, or a `sink` takes the place of standard error.
  explicit Log(LogLevel level, const std::string& file = "", Sink sink = {});

  void write(LogLevel level, std::string_view message) const;
  /// Refuses `what`, such as `reload`, if this thread is inside the sink.
  void forbid_in_sink(std::string_view what) const;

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
  Sink sink_;
  Descriptor file_;
};

/// While there is one, what its thread writes to any log goes to `messages` instead.
class LogDiversion {
 public:
  struct Message {
    LogLevel level;
    std::string text;
  };

  explicit LogDiversion(std::vector<Message>& messages);
  LogDiversion(const LogDiversion&) = delete;
  LogDiversion& operator=(const LogDiversion&) = delete;
  ~LogDiversion();
};

}  // namespace kerndock
