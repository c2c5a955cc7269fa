#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>

#include "base/fail.hpp"

namespace kerndock {
namespace {

spdlog::level::level_enum to_spdlog(LogLevel level) {
  return level == LogLevel::off ? spdlog::level::off
                                : static_cast<spdlog::level::level_enum>(level);
}

}  // namespace

LogLevel parse_log_level(std::string_view name) {
  const std::array<std::string, 6> names{"trace", "debug", "info", "warn", "error", "off"};
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    fail(Code::bad_config, "the log level is '{}', but must be {}", name, list_of(names, "or"));
  }
  return static_cast<LogLevel>(found - names.begin());
}

Log::Log(LogLevel level)
    : level_(level),
      logger_(std::make_shared<spdlog::logger>("kerndock",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  logger_->set_pattern("%n: %l: %v");
  logger_->set_level(to_spdlog(level));
}

void Log::write(LogLevel level, std::string_view message) const {
  logger_->log(to_spdlog(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace kerndock
