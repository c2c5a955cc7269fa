#pragma once

// The arguments that a step gives its kernel, in one call of the kernel that it is a step of.

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "bind/call.hpp"

namespace kerndock::bind {

/// An address for a buffer that has none yet. No two `number`s' buffers overlap, and none overlaps
/// real memory. Pass it as the host's, so that nothing relies on its alignment.
inline const void* stand_in_address(std::size_t number) {
  constexpr std::uintptr_t first = std::uintptr_t{1} << 62;
  return reinterpret_cast<const void*>(first + (number << 48));  // NOLINT(*-no-int-to-ptr)
}

/// Sets those of a call's buffers, by parameter. One that is flat needs none, unless it is state.
void find_layouts(const Call& call, std::vector<Layout>& layouts);

/// They are all named. A copy refers to its original until it `take`s a call.
class StepArguments {
 public:
  /// Refuses a list of the wrong length. Until it is measured, every buffer is empty and every
  /// number that isn't a constant is its default, or else 0. `vintage` is as for an `Arrangement`.
  StepArguments(const schema::Step& step, const Signature& caller, const KernelSchema& callee,
                std::uint32_t vintage);

  /// For a call whose sizes are new. `layouts` are from `find_layouts`.
  void measure(const Call& caller, std::span<const Layout> layouts);
  /// Whether a call of those sizes has an address or a value for it that the last didn't.
  bool differs_in(const Call& caller) {
    std::int64_t differences = 0;
    for (Input& input : inputs_) {
      const std::int64_t now = input.is_address
                                   ? reinterpret_cast<std::intptr_t>(caller.bound[input.index].data)
                                   : caller.values[input.index];
      differences |= std::exchange(input.last, now) ^ now;
    }
    return differences != 0;
  }
  /// Takes those. `depth` is how many callers that call has itself.
  void take(const Call& caller, std::span<const Layout> layouts, int depth);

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
    std::uint16_t index = 0;  ///< That one's.
    bool is_shaped = false;
    const Expression* expression = nullptr;
    std::array<std::int64_t, 4> lanes{};  ///< The bits of any scalar that is no parameter.
  };
  /// A buffer of the caller's by its index, or a word of its values.
  struct Input {
    std::uint32_t index = 0;
    bool is_address = false;
    std::int64_t last = 0;
  };

  void add(const schema::Step::Operand& operand, const Signature& caller);
  void choose(std::size_t place, const std::string& choice, const Signature& caller,
              const KernelSchema& callee);

  std::vector<Input> inputs_;
  std::vector<Argument> list_;
  std::vector<Source> sources_;
};

}  // namespace kerndock::bind
