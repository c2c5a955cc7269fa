#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "core/context.hpp"
#include "core/node.hpp"

namespace kerndock {

/// What a `Graph` refers to. Any thread may use it.
class GraphState {
 public:
  GraphState(std::shared_ptr<Context> context, std::vector<Node> nodes, StreamState& stream);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

  void replay(StreamState& stream);

  /// Replaces each node from `first` to before `end` for which `change` returns another. If it
  /// throws, none is replaced. Returns how many were.
  std::size_t change(std::size_t first, std::size_t end,
                     const std::function<std::optional<Node>(const Node&)>& change);

  void look(const std::function<void(std::span<const Node>, const Dependencies&)>& visit);

 private:
  /// Nodes that the device replays at once. With no `graph`, they are run one by one.
  struct Part {
    std::size_t first;
    std::size_t end;
    std::unique_ptr<backend::DeviceGraph> graph;
  };

  void plan();
  void prepare(StreamState& stream);
  void reserve_scratch(std::size_t node, StreamState& stream);
  void list_uses();
  void split_into_parts();
  void build(Part& part);
  [[nodiscard]] bool update(const Part& part);
  void emit(std::size_t node, backend::Sink& sink) const;

  const std::shared_ptr<Context> context_;
  backend::Device& device_;
  std::mutex mutex_;
  std::vector<Node> nodes_;
  Dependencies dependencies_;
  std::vector<std::shared_ptr<Allocation>> scratch_;  ///< By node.
  std::vector<std::pair<Allocation*, Access>> uses_;
  std::vector<Part> parts_;

  // What has changed since it was last prepared.
  std::set<std::size_t> changed_;
  bool needs_plan_ = true;
  bool needs_uses_ = true;
  bool needs_building_ = true;
};

}  // namespace kerndock
