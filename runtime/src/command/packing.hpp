#pragma once

// Making a kernel's slots from a bound call's values.

#include <cstdint>
#include <vector>

#include "bind/call.hpp"

namespace kerndock::command {

/// A slot that is one parameter's value points at that, so nothing is copied for it.
class Packing {
 public:
  /// Where each slot of `call` is. They last until it changes.
  const void* const* pack(const bind::Call& call) {
    // A copy of this comes with a copy of the call.
    if (call.values.data() != values_) [[unlikely]] {
      point_into(call);
    }
    return slots_.data();
  }

 private:
  [[gnu::noinline]] void point_into(const bind::Call& call) {
    slots_.clear();
    for (const schema::Parameter& parameter : call.signature->parameters) {
      const void* address = &call.bound[parameter.index].data;
      slots_.push_back(parameter.is_buffer() ? address : &call.values[parameter.word]);
    }
    values_ = call.values.data();
  }

  const std::int64_t* values_ = nullptr;
  std::vector<const void*> slots_;
};

}  // namespace kerndock::command
