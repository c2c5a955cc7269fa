#include "graph/shared_state.hpp"

#include <utility>

namespace kerndock::graph {
namespace {

const command::CallTree* tree_with_state(const Node& node) {
  const command::CallTree* tree = node.command.tree();
  return tree != nullptr && tree->has_state() ? tree : nullptr;
}

}  // namespace

bool SharedState::add(std::size_t index, const Node& node) {
  const command::CallTree* tree = tree_with_state(node);
  if (tree == nullptr) return true;
  const std::vector<std::int64_t> shapes = tree->state_shapes();
  if (shapes_.try_emplace(&tree->instance(), shapes).first->second != shapes) return false;
  users_.push_back({index});
  return true;
}

bool SharedState::still_suits(const Node& node) const {
  const command::CallTree* tree = tree_with_state(node);
  return tree == nullptr || shapes_.at(&tree->instance()) == tree->state_shapes();
}

SharedState::Turns SharedState::take(std::span<Node> nodes, memory::Timeline& timeline,
                                     std::vector<std::size_t>& moved) {
  Turns turns;
  for (const auto& [instance, shapes] : shapes_) turns.emplace_back(*instance);
  for (User& user : users_) {
    command::CallTree& tree = *nodes[user.node].command.tree();
    tree.take_state(timeline);
    if (user.placement != tree.placement()) moved.push_back(user.node);
    user.placement = tree.placement();
  }
  return turns;
}

}  // namespace kerndock::graph
