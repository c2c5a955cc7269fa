#pragma once

// The scratch and the textures of a device's graph. Each node has its own, since nodes may run
// side by side, and at any time until the graph is gone.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "command/executor.hpp"
#include "memory/textures.hpp"

namespace kerndock::graph {

class Belongings {
 public:
  explicit Belongings(std::size_t nodes) : nodes_(nodes) {}

  /// Gives a node as much as its command needs now.
  void reserve_scratch(std::size_t node, const command::Command& command,
                       command::Executor& executor);
  /// Gives `sink` the node's work, with its scratch, and with textures that are made if need be.
  void emit(std::size_t node, command::Command& command, memory::Pool& pool, backend::Sink& sink);

  [[nodiscard]] memory::ByteRange scratch_of(std::size_t node) const;

  /// What a replay does to them.
  [[nodiscard]] std::span<const memory::Touch> touches() const { return touches_; }

 private:
  class NodeTextures;

  /// Something that a node has, and its place in `touches_`.
  template <class Thing>
  struct Held {
    std::optional<Thing> thing;
    std::size_t touch = 0;
  };
  struct OfNode {
    Held<std::shared_ptr<Allocation>> scratch;
    std::vector<Held<memory::KeptTexture>> textures;  ///< In the order that it needs them.
  };

  template <class Thing>
  void replace(Held<Thing>& held, Thing thing, const memory::Touch& touch);

  std::vector<OfNode> nodes_;
  std::vector<memory::Touch> touches_;
};

}  // namespace kerndock::graph
