#pragma once

// What the headers from `kerndock header` are built on. Hosts include those, and not this.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kerndock/error.hpp"
#include "kerndock/export.hpp"
#include "kerndock/runtime.hpp"
#include "kerndock/typed_arguments.hpp"

namespace kerndock::detail {

template <class T>
Argument erase_typed(Named<T>&& named) {
  if constexpr (std::derived_from<std::remove_cvref_t<T>, TypedArgument>) {
    Argument argument = named.value.argument();
    argument.name = named.name;
    return argument;
  } else {
    return erase(std::move(named));
  }
}

}  // namespace kerndock::detail

namespace kerndock::typed {

/// What a header relies on in a kernel's schema, such as `in f32 x[n]` or `gain has a default`.
/// Headers that are already written hold these, so their spellings never change.
KERNDOCK_API std::vector<std::string> facts_of(const KernelInfo& kernel);

/// A kernel as it was when a header was written.
struct Expected {
  std::string_view name;
  std::initializer_list<std::string_view> facts;
};

/// The kernels of one plugin, in a header's order.
class KERNDOCK_API Kernels {
 public:
  /// Throws unless each is on offer, its facts still hold, and it needs no further argument.
  Kernels(const Runtime& runtime, std::string_view plugin, std::initializer_list<Expected> kernels);

  /// Each with state of its own.
  [[nodiscard]] Kernels instance() const;
  /// By its name in the manifest.
  [[nodiscard]] const Kernel& named(std::string_view name) const;

  /// Every argument goes by name, so that a plugin may gain parameters, or move them.
  template <class... Values>
  void dispatch(std::size_t index, Stream& stream, const Launch& launch,
                Named<Values>&&... values) const {
    dispatch_given<sizeof...(Values)>(index, stream, launch,
                                      {detail::erase_typed(detail::adapt(std::move(values)))...});
  }

 private:
  template <std::size_t Count>
  void dispatch_given(std::size_t index, Stream& stream, const Launch& launch,
                      std::array<Argument, Count> arguments) const {
    std::size_t given = 0;
    for (Argument& argument : arguments) {
      if (argument.kind == Argument::Kind::absent) continue;
      if (&arguments[given] != &argument) arguments[given] = argument;
      ++given;
    }
    stream.dispatch_list(at(index), launch, {arguments.data(), given});
  }

  [[nodiscard]] const Kernel& at(std::size_t index) const;

  std::vector<Kernel> kernels_;
  std::vector<std::string> names_;
};

}  // namespace kerndock::typed
