#pragma once

// The arguments that a step gives its kernel, in one call of the kernel that it is a step of.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "bind/call.hpp"

namespace kerndock::bind {

/// An address for a buffer that has none yet. No two `number`s' buffers overlap, and none overlaps
/// real memory. Pass it as the host's, so that nothing relies on its alignment.
inline const void* stand_in_address(std::size_t number) {
  constexpr std::uintptr_t first = std::uintptr_t{1} << 62;
  return reinterpret_cast<const void*>(first + (number << 48));  // NOLINT(*-no-int-to-ptr)
}

/// They are all named. A copy refers to its original until it `take`s a call.
class StepArguments {
 public:
  /// Refuses a list of the wrong length. Until it is measured, every buffer is empty and every
  /// number that isn't a constant is its default, or else 0. `vintage` is as for an `Arrangement`.
  StepArguments(const schema::Step& step, const Signature& caller, const KernelSchema& callee,
                std::uint32_t vintage);

  /// For a call whose sizes are new.
  void measure(const Call& caller);
  /// Takes its addresses and values. `depth` is how many callers that call has itself.
  void take(const Call& caller, int depth) {
    for (std::size_t place = 0; place < list_.size(); ++place) {
      Argument& argument = list_[place];
      Source& source = sources_[place];
      if (!argument.is_buffer()) {
        argument.data = source.parameter != nullptr ? &caller.values[source.parameter->word]
                                                    : source.lanes.data();
        continue;
      }
      const Parameter& buffer = *source.parameter;
      argument.layout = &source.layout;
      argument.data = caller.bound[buffer.index].kind != Kind::absent
                          ? caller.bound[buffer.index].data
                          : stand_in_address(depth * schema::max_parameters + buffer.index);
    }
  }

  [[nodiscard]] std::span<const Argument> list() const { return list_; }
  /// The caller's parameter that is passed at `place`, or null.
  [[nodiscard]] const Parameter* parameter_at(std::size_t place) const {
    return sources_[place].parameter;
  }
  /// Whether the value that is there before any call is a real one: a constant, or a default.
  [[nodiscard]] bool is_known(std::size_t place) const;

 private:
  struct Source {
    const Parameter* parameter = nullptr;
    const Expression* expression = nullptr;
    std::array<std::int64_t, 4> lanes{};  ///< The bits of any scalar that is no parameter.
    Layout layout{};
  };

  void add(const schema::Step::Operand& operand, const Signature& caller);
  void choose(std::size_t place, const std::string& choice, const Signature& caller,
              const KernelSchema& callee);

  std::vector<Argument> list_;
  std::vector<Source> sources_;
};

}  // namespace kerndock::bind
