#pragma once

// Putting the bodies of several kernels in one, which is what merging and fusing have in common.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/rewrite/excerpt.hpp"

namespace kerndock::ptx {

using BlockShape = std::array<std::uint32_t, 3>;

/// The most bytes of parameters that a kernel may have.
inline constexpr std::size_t max_parameter_bytes = 32764;

class Joiner {
 public:
  /// `pass` names the kernel and all that is made for it, so that another pass can join it again.
  Joiner(std::string_view pass, const BlockShape& block);

  /// Gives the new kernel the parameters of one call. Returns that call's kernel, with names that
  /// are its own; and with as many statements as before, in the same order. The calls of one
  /// excerpt share its functions and its variables.
  Function add_call(const Excerpt& code);

  /// Adds statements in a scope of their own, in which to return is to go on after them.
  void add_body(std::vector<Statement> statements);
  void add(std::string_view source);

  [[nodiscard]] std::vector<Variable>& parameters() { return kernel_.parameters; }
  [[nodiscard]] Excerpt finish() &&;

 private:
  const Function& adopt(const Excerpt& code);
  std::string fresh_name();

  std::string prefix_;
  std::size_t names_ = 0;
  Module module_{.address_size = 64};
  Function kernel_;
  std::vector<Statement> variables_;  ///< Those of its bodies that are in memory.
  std::map<const Excerpt*, Function> adopted_;
};

}  // namespace kerndock::ptx
