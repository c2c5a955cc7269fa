#pragma once

// Recorded calls, which can be changed and replayed.

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kerndock/argument.hpp"
#include "kerndock/buffer.hpp"
#include "kerndock/export.hpp"
#include "kerndock/kernel.hpp"

namespace kerndock {

class GraphState;

/// Calls that `Stream::record` has checked, for `Stream::replay`. Those that share no written
/// memory run side by side, and the results are those of running them in order.
///
/// It keeps its buffers and its code alive. Copies refer to the same graph, and any thread may use
/// one. A change is checked at once, leaves the graph as it was if it is refused, and affects only
/// later replays.
class KERNDOCK_API Graph {
 public:
  /// Refers to no graph. Using it is an error.
  Graph() = default;

  /// How many calls it has. Each `dispatch`, `copy`, `fill` and `set_global` is one, and so
  /// is the dispatch of a kernel with steps.
  [[nodiscard]] std::size_t size() const;

  /// The kernel of one call, or of the first that `set` would change for a name, in the version
  /// that was recorded. It is empty for a `copy`, a `fill` or a `set_global`.
  [[nodiscard]] Kernel kernel(std::size_t call) const;
  [[nodiscard]] Kernel kernel(std::string_view name) const;

  /// Changes some arguments of one call, counted from 0: `graph.set(2, arg("a", 0.5f))`. Those of a
  /// `copy` are `source` and `target`, and those of a `fill` are `target` and `value`.
  template <class... Values>
  void set(std::size_t call, Named<Values>&&... values) {
    set_list(call, std::array<Argument, sizeof...(Values)>{
                       detail::erase(detail::adapt(std::move(values)))...});
  }
  /// The same, for every call of a kernel, by any of its names.
  template <class... Values>
  void set(std::string_view kernel, Named<Values>&&... values) {
    set_list(kernel, std::array<Argument, sizeof...(Values)>{
                         detail::erase(detail::adapt(std::move(values)))...});
  }
  /// `set`, for a list that is known only at run time.
  void set_list(std::size_t call, std::span<const Argument> values);
  void set_list(std::string_view kernel, std::span<const Argument> values);

  /// Has every argument that lies in `old` use the same part of `replacement`, which is as large.
  void replace(const AnyBuffer& old, const AnyBuffer& replacement);

  /// Rewrites its kernels now so that they run faster, with the same results, and waits for that.
  /// Otherwise it happens in the background, after a few replays. A failure is only a warning.
  void optimize();
  /// How many launches the next replay has. A `copy`, a `fill`, a `set_global` and a host function
  /// each count as one.
  [[nodiscard]] std::size_t launches() const;
  /// For people: a line for each call, or each of its steps, on what was done to it or why not.
  [[nodiscard]] std::string explain() const;

  /// The earlier calls that one waits for directly.
  [[nodiscard]] std::vector<std::size_t> dependencies(std::size_t call) const;
  /// The calls, those dependencies and the calls that are one launch, in Graphviz's language.
  [[nodiscard]] std::string to_graphviz() const;

 private:
  friend class Stream;

  [[nodiscard]] GraphState& state() const;

  std::shared_ptr<GraphState> state_;
};

}  // namespace kerndock
