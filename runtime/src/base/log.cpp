#include "base/log.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>

#include "base/callback.hpp"
#include "base/encoding.hpp"
#include "base/fail.hpp"

namespace kerndock {
namespace {

constexpr std::array<std::string_view, 6> names{"trace", "debug", "info", "warn", "error", "off"};

std::string local_time() {
  using namespace std::chrono;
  const auto now = system_clock::now();
  const std::time_t time = system_clock::to_time_t(now);
  std::tm parts{};
  std::array<char, 32> spelled{};
  std::strftime(spelled.data(), spelled.size(), "%F %T", ::localtime_r(&time, &parts));
  return text("{}.{:03}", spelled.data(),
              duration_cast<milliseconds>(now.time_since_epoch()).count() % 1000);
}

thread_local std::vector<LogDiversion::Message>* diverted_to = nullptr;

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
    : level_(level), sink_(std::move(sink)) {
  if (file.empty()) return;
  with_context("can't open the log", [&] {
    make_folder(fs::absolute(file).parent_path());
    file_ = Descriptor(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (file_.number() < 0) fail_io("write", file);
  });
}

void Log::write(LogLevel level, std::string_view message) const {
  if (level < level_) return;
  if (diverted_to != nullptr) return diverted_to->push_back({level, std::string(message)});
  const std::string_view name = names.at(static_cast<std::size_t>(level));
  // Later lines are indented, so that no text in a message can pass for another entry.
  const std::string entry = replace_all(printable(trim(message)), "\n", "\n  ");
  const std::string line =
      text("kerndock: {}: {}\n", level == LogLevel::warn ? "warning" : name, entry);
  bool is_written = false;
  try {
    if (file_.number() >= 0) {
      file_.write(local_time() + " " + line, "the log");
      is_written = true;
    }
  } catch (const Error&) {
    // A full disk is no reason to fail a call.
  }
  if (sink_) {
    const InCallback inside("a log_sink", this);
    sink_(name, entry);
  } else if (!is_written) {
    std::fputs(line.c_str(), stderr);
  }
}

void Log::forbid_in_sink(std::string_view what) const { InCallback::forbid(what, this); }

LogDiversion::LogDiversion(std::vector<Message>& messages) { diverted_to = &messages; }

LogDiversion::~LogDiversion() { diverted_to = nullptr; }

}  // namespace kerndock
