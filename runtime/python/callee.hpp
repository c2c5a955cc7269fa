#pragma once

// What a call needs to know of a kernel's parameters, as one version of its plugin has them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gil.hpp"
#include "kerndock/kerndock.hpp"
#include "kerndock/type_match.hpp"

namespace kerndock::python {

/// Where an argument goes: a parameter, or else an extent or a type.
struct Place {
  std::string name;
  Role role = Role::scalar;
  bool takes_integers = true;
  std::shared_ptr<const Meta> choices{};  ///< Null if it has none.

  [[nodiscard]] bool is_written() const { return role == Role::out || role == Role::inout; }
};

/// Whether its lanes hold only whole numbers.
constexpr bool is_integral(Type type) { return !detail::is_floating(type.element); }

/// It is used, and dropped, with the GIL.
class Callee {
 public:
  /// `generation` is the runtime's, from before this reads the kernel.
  static std::shared_ptr<Callee> make(const Kernel& kernel, std::uint64_t generation);
  /// For `make`, without the GIL.
  Callee(Kernel found, std::uint64_t read_in);

  /// What the schema calls a keyword: `from` for `from_`, which Python can spell.
  [[nodiscard, gnu::always_inline]] std::string_view name_for(std::string_view keyword) const {
    if (!keyword.ends_with('_')) return keyword;
    const std::string_view bare = keyword.substr(0, keyword.size() - 1);
    return !has_name(keyword) && has_name(bare) ? bare : keyword;
  }
  [[nodiscard]] bool has_name(std::string_view some) const;
  [[nodiscard]] bool has_type(std::string_view some) const {
    return !types_.empty() && std::find(types_.begin(), types_.end(), some) != types_.end();
  }
  [[nodiscard]] Place place_of(std::string_view some) const;
  /// One for each argument. Throws if the list has the wrong length or an unknown name.
  [[nodiscard]] std::shared_ptr<const std::vector<Place>> places_of(
      std::span<const Argument> arguments) const;
  [[noreturn]] void refuse_argument(std::span<const Argument> arguments, std::size_t index,
                                    const std::string& message) const;
  /// If not, a call needs no plan. `numbers` counts the arguments that are numbers or types.
  [[nodiscard]] bool may_lack_a_buffer(std::span<const Argument> arguments,
                                       std::size_t numbers) const {
    if (arguments.size() < required_) return true;
    if (arguments.size() - numbers >= arrays_) return false;
    return !has_default_arrays_ || count_buffers(arguments) < buffers_;
  }

  Kernel kernel;
  Kernel looked_up = kernel;  ///< Or the one that it is an instance or the backward of.
  std::string name;
  std::vector<std::string> outs;  ///< The names of its `out` buffers.
  nb::object source;              ///< The `_origin.Source` that it was added from, or None.
  std::uint64_t generation;

 private:
  struct Form {
    std::string looks;  ///< One for each positional argument.
    std::shared_ptr<const std::vector<Place>> places;
  };

  static constexpr std::size_t most_forms = 16;

  void add(const ParameterInfo& parameter);
  [[nodiscard]] std::size_t count_buffers(std::span<const Argument> arguments) const;

  // Of the parameters that callers pass: how many a call must fill, how many are buffers, and how
  // many take more than a number.
  std::size_t required_ = 0;
  std::size_t buffers_ = 0;
  std::size_t arrays_ = 0;
  bool has_default_arrays_ = false;
  std::vector<Place> places_;
  std::vector<std::string> types_;
  mutable std::vector<Form> forms_;
};

}  // namespace kerndock::python
