#include "base/interruption.hpp"

#include "base/callback.hpp"
#include "base/fail.hpp"
#include "kerndock/interruption.hpp"

namespace kerndock {
namespace {

constinit std::atomic<bool (*)()> hosts_check{nullptr};
thread_local constinit const std::atomic<bool>* callers_answer = nullptr;
thread_local constinit std::chrono::steady_clock::time_point next_check{};

bool is_interrupted() {
  if (callers_answer != nullptr) return *callers_answer;
  const auto check = hosts_check.load();
  const InCallback inside("the check for an interruption", nullptr);
  return check != nullptr && check();
}

}  // namespace

void set_interruption_check(bool (*is_interrupted)()) noexcept { hosts_check = is_interrupted; }

void check_interruption() {
  if (is_interrupted()) fail(Code::interrupted, "interrupted");
}

void check_interruption_if_due(std::chrono::steady_clock::time_point now) {
  if (callers_answer == nullptr && now < next_check) return;
  next_check = now + interruption_period;
  check_interruption();
}

void check_interruption_of_wait(std::chrono::steady_clock::time_point start,
                                std::chrono::steady_clock::time_point now) {
  if (callers_answer != nullptr || now - start >= interruption_period) {
    check_interruption_if_due(now);
  }
}

WorkingForAnother::WorkingForAnother(const std::atomic<bool>& interrupted) {
  callers_answer = &interrupted;
}

WorkingForAnother::~WorkingForAnother() { callers_answer = nullptr; }

}  // namespace kerndock
