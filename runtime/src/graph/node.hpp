#pragma once

// One call of a graph: a command, and all that it needs kept alive.

#include <cstddef>
#include <memory>
#include <span>

#include "command/command.hpp"
#include "graph/kept_arguments.hpp"

namespace kerndock::graph {

struct Node {
  /// `checked` was made from `given`. Refuses what no graph can keep.
  Node(command::Command checked, std::span<const Argument> given);

  /// Checks the command with its arguments as they are now. Returns false if its sizes are as
  /// before.
  bool check_again();

  command::Command command;
  KeptArguments arguments;
  std::shared_ptr<registry::LoadedPlugin> plugin;  ///< The version that it was recorded with.
  // For a call that is more than a launch: the versions that it calls, and whose state it uses.
  std::shared_ptr<const registry::Linkage> linkage;
  std::shared_ptr<memory::Instance> instance;
};

}  // namespace kerndock::graph
