#include "graph/node.hpp"

#include <utility>

#include "base/fail.hpp"

namespace kerndock::graph {
namespace {

command::Command& check_can_be_kept(command::Command& command) {
  const std::string_view host_buffer = command.effects().host_buffer;
  if (host_buffer.empty()) return command;
  fail(Code::not_recordable,
       "{}: {} is in the host's memory, so the call can't be recorded; upload it first",
       command.name(), host_buffer);
}

}  // namespace

Node::Node(command::Command checked, std::span<const Argument> given)
    : command(std::move(check_can_be_kept(checked))),
      arguments(given),
      plugin(command.plugin() != nullptr ? command.plugin()->shared_from_this() : nullptr) {
  if (const command::CallTree* tree = command.tree()) {
    linkage = tree->callee().linkage->shared_from_this();
    instance = tree->instance().shared_from_this();
  }
}

bool Node::check_again() {
  const bool is_resized = command.check(arguments.list());
  if (is_resized) check_can_be_kept(command);
  return is_resized;
}

}  // namespace kerndock::graph
