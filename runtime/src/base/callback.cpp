#include "base/callback.hpp"

#include <utility>

#include "base/fail.hpp"

namespace kerndock {
namespace {

thread_local constinit const InCallback* innermost_callback = nullptr;

}  // namespace

InCallback::InCallback(std::string_view name, const void* log) noexcept
    : name_(name), owner_(log), outer_(std::exchange(innermost_callback, this)) {}

InCallback::~InCallback() { innermost_callback = outer_; }

bool InCallback::is_any() noexcept {
  return innermost_callback != nullptr && !innermost_callback->name_.empty();
}

bool InCallback::is_by(const void* caller) noexcept {
  const InCallback* call = innermost_callback;
  while (call != nullptr && call->owner_ != caller) call = call->outer_;
  return call != nullptr;
}

void InCallback::forbid(std::string_view what, const void* log) {
  for (const InCallback* call = innermost_callback; call != nullptr; call = call->outer_) {
    if (call->owner_ != nullptr && call->owner_ != log) continue;
    fail(Code::bad_argument, "{} can't {}: the runtime called it in the midst of other work",
         call->name_, what);
  }
}

}  // namespace kerndock
