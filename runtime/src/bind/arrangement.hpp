#pragma once

// Which argument of a call is for which parameter, going by their order and their names.

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <span>

#include "bind/call.hpp"

namespace kerndock::bind {

/// It holds for all of a kernel's overloads, which differ only in their types.
class Arrangement {
 public:
  static constexpr std::uint16_t nowhere = 0xffff;

  /// What a positional call that is too short means.
  enum class IfShort : std::uint8_t {
    refuse,
    omit,  ///< It leaves out its last outputs and optional buffers, as `CallPlan` describes.
  };

  /// Refuses a list of the wrong length, or with a name that is unknown or comes twice.
  /// `vintage` is the reload that brought the caller, if that is a plugin. A host's is 0.
  Arrangement(const KernelSchema& kernel, std::span<const Argument> arguments,
              IfShort if_short = IfShort::refuse, std::uint32_t vintage = 0);

  /// Where in the list the parameter's argument is, or `nowhere`.
  [[nodiscard]] std::uint16_t place_of(const Parameter& parameter) const {
    return places_[parameter.index] == omitted ? nowhere : places_[parameter.index];
  }
  /// Whether the call was short, and this is one of those that it leaves out.
  [[nodiscard]] bool omits(const Parameter& parameter) const {
    return places_[parameter.index] == omitted;
  }

 private:
  static constexpr std::uint16_t omitted = 0xfffe;

  /// Which of the scalars that have defaults a positional call gives.
  enum class Defaults : std::uint8_t {
    all,
    as_before,  ///< Only those that a reload gave theirs, as the host had to at first.
    none,
  };
  struct Given {
    Defaults defaults = Defaults::all;
    bool inferable = false;
  };

  void place_named(const KernelSchema& kernel, std::span<const Argument> arguments,
                   std::size_t first);
  [[nodiscard]] std::optional<Arrangement> read_as(const Signature& signature,
                                                   std::size_t positional, Defaults defaults,
                                                   IfShort if_short) const;
  void check_is_not_also(const Arrangement& other, const KernelSchema& kernel,
                         std::span<const Argument> arguments) const;
  bool place_in_order(const Signature& signature, std::size_t positional, Given given);
  void omit_last(const Signature& signature, std::size_t positional, Given given);
  [[nodiscard]] bool omits_any() const;
  [[nodiscard]] bool kinds_agree(const Signature& signature,
                                 std::span<const Argument> arguments) const;
  [[nodiscard]] bool is_open(const Parameter& parameter, Given given) const;
  [[nodiscard]] std::size_t count_open(const Signature& signature, Given given) const;
  [[noreturn]] void refuse_count(const KernelSchema& kernel, std::size_t given) const;

  boost::container::small_vector<std::uint16_t, 24> places_;  ///< By parameter.
  std::uint32_t vintage_;
};

/// Gives each positional argument its parameter's name, as a caller of that `vintage` means it.
void name_by_position(const KernelSchema& kernel, std::span<Argument> arguments,
                      std::uint32_t vintage);

}  // namespace kerndock::bind
