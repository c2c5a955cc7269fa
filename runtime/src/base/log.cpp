#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>

#include "base/encoding.hpp"
#include "base/fail.hpp"

namespace kerndock {
namespace {

constexpr std::array<std::string_view, 6> names{"trace", "debug", "info", "warn", "error", "off"};

spdlog::level::level_enum to_spdlog(LogLevel level) {
  return level == LogLevel::off ? spdlog::level::off
                                : static_cast<spdlog::level::level_enum>(level);
}

}  // namespace

LogLevel parse_log_level(std::string_view name) {
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    fail(Code::bad_config, "the log level is '{}', but must be {}", name,
         list_of(std::vector<std::string>(names.begin(), names.end()), "or"));
  }
  return static_cast<LogLevel>(found - names.begin());
}

Log::Log(LogLevel level, const std::string& file, Sink sink)
    : level_(level), sink_(std::move(sink)), logger_(std::make_shared<spdlog::logger>("kerndock")) {
  try {
    if (!file.empty()) {
      logger_->sinks().push_back(std::make_shared<spdlog::sinks::basic_file_sink_mt>(file));
    }
  } catch (const spdlog::spdlog_ex& error) {
    fail(Code::io, "can't open the log: {}", error.what());
  }
  if (file.empty() && !sink_) {
    logger_->sinks().push_back(std::make_shared<spdlog::sinks::stderr_sink_mt>());
  }
  logger_->set_pattern(file.empty() ? "%n: %l: %v" : "%Y-%m-%d %T.%e %n: %l: %v");
  logger_->flush_on(spdlog::level::trace);
  logger_->set_level(to_spdlog(level));
}

void Log::write(LogLevel level, std::string_view message) const {
  // Later lines are indented, so that no text in a message can pass for another entry.
  const std::string entry = replace_all(printable(trim(message)), "\n", "\n  ");
  if (sink_ && level >= level_) sink_(names.at(static_cast<std::size_t>(level)), entry);
  logger_->log(to_spdlog(level), spdlog::string_view_t(entry.data(), entry.size()));
}

}  // namespace kerndock
