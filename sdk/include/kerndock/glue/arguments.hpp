#pragma once

// Turning the ABI's array of pointers into the typed arguments of a function.

#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

namespace kerndock_glue {

/// An aligned copy of one parameter's value, whose type need not have a default constructor.
template <std::size_t Index, class T>
class Loaded {
 public:
  explicit Loaded(const void* const* arguments) {
    std::memcpy(bytes_.data(), arguments[Index], bytes_.size());
  }

  [[nodiscard]] const T& value() const { return *reinterpret_cast<const T*>(bytes_.data()); }

 private:
  alignas(T) std::array<unsigned char, sizeof(T)> bytes_;  // NOLINT(bugprone-sizeof-expression)
};

template <class... Parameters, std::size_t... Indices, class Action>
void with_arguments([[maybe_unused]] const void* const* arguments,
                    std::index_sequence<Indices...> /*indices*/, const Action& action) {
  action(Loaded<Indices, Parameters>(arguments).value()...);
}

/// Calls `action` with the values that the ABI's `arguments` point to.
template <class... Parameters, class Action>
void with_arguments(const void* const* arguments, const Action& action) {
  with_arguments<Parameters...>(arguments, std::index_sequence_for<Parameters...>{}, action);
}

}  // namespace kerndock_glue
