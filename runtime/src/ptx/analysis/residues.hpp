#pragma once

// Every value that an address may have in one thread, whichever way the thread goes.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "ptx/body.hpp"

namespace kerndock::ptx {

/// It follows only sums and products, which mean the same in every thread. A mask, a division or a
/// load may do one thing to a small index and another to a large one.
class Residues {
 public:
  using Values = std::set<std::int64_t>;

  /// `given` has the special registers and the parameters that are known. `body` must outlive it,
  /// and `modulus` is at most 2^31.
  Residues(const Body& body, const std::map<std::string_view, std::int64_t>& given,
           std::int64_t modulus);

  /// Each is less than the modulus. There is none if it can't be followed, or has too many.
  [[nodiscard]] std::optional<Values> of(const Operand& operand) const;

 private:
  [[nodiscard]] std::optional<Values> result_of(const Instruction& instruction) const;
  /// Returns whether it has told anything new.
  bool follow(const Instruction& instruction);

  std::int64_t modulus_;
  std::map<std::string_view, std::optional<Values>> held_;
};

}  // namespace kerndock::ptx
