#pragma once

// Which addresses are sure to be based on one of a kernel's own pointers or variables. `usage` says
// which of those an address may be based on, but not that it can be based on nothing else.

#include "ptx/analysis/definitions.hpp"

namespace kerndock::ptx {

/// It refers to what it is made from.
class Anchors {
 public:
  /// The kernel's pointers are its parameters that are marked `.ptr`.
  Anchors(const Module& module, const Function& kernel, const Body& body);

  /// False if on some way it comes from memory, a call or an integer.
  [[nodiscard]] bool is_anchored(const Operand& address) const {
    return is_anchored(address, registers_);
  }

 private:
  [[nodiscard]] bool is_anchored(const Operand& address, const Registers& registers) const;
  [[nodiscard]] bool gives_anchored(const Instruction& instruction,
                                    const Registers& registers) const;

  const Module& module_;
  const Function& kernel_;
  const Body& body_;
  /// The registers to which every instruction that writes them gives such an address.
  Registers registers_;
};

}  // namespace kerndock::ptx
