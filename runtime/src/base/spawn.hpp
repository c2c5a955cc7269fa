#pragma once

// Starting another program, which inherits as little as it can of this process.

#include <array>
#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace kerndock {

/// A program and its arguments. They reach it as they are: nothing in them is expanded.
using Command = std::vector<std::string>;

/// This process's environment. Each of `variables` is `NAME=VALUE` to set, or `NAME` to leave out.
std::vector<std::string> environment_with(std::span<const std::string> variables = {});

/// A pipe or a socket. The child's end has a number that none of the child's own will take.
struct Ends {
  enum class Kind { pipe, socket };

  /// `program` is for the message if that fails.
  Ends(Kind kind, const std::string& program);

  Descriptor ours;
  Descriptor theirs;
};

struct SpawnOptions {
  /// Where the child finds `link`.
  static constexpr int link_number = 3;

  const Descriptor& link;
  std::span<const std::string> environment;
  const Descriptor* output = nullptr;  ///< For standard output and error. Null leaves it ours.
  fs::path folder{};                   ///< Empty leaves it ours.
};

/// Returns the child's id. It has a process group of its own, every signal as it is by default, no
/// input, and no other descriptors. `command` starts with a path.
int spawn(const Command& command, const SpawnOptions& options);

}  // namespace kerndock
