#pragma once

// A call as the work that a device is given for it, written down so that passes can look at it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "command/command.hpp"
#include "graph/belongings.hpp"

namespace kerndock::graph {

/// It refers to its plugin, and to nothing of its call's.
struct RecordedLaunch {
  struct Buffer {
    std::string_view name;
    memory::ByteRange range;  ///< Empty if it has no memory, or none yet.
    bool is_written = false;
    bool is_scratch = false;
    /// Of a thread's run. It is 0 unless the launch is pointwise in it.
    std::int64_t run_bytes = 0;
    /// Which of the function's parameters points to it. There is none if any is in a struct.
    std::optional<std::size_t> slot{};

    friend bool operator==(const Buffer&, const Buffer&) = default;
  };

  /// All but the values of its parameters. While this is the same, so is what a pass may do.
  struct Shape {
    const registry::Callable* callable = nullptr;
    schema::Geometry geometry{};
    bool is_barrier = false;
    bool is_promised = false;  ///< Its schema says `pointwise`.
    std::vector<Buffer> buffers{};
    // If it is pointwise: the elements of a run and of each buffer, and the parameters that are the
    // latter.
    std::int64_t run = 0;
    std::int64_t count = 0;
    std::vector<std::size_t> count_slots{};

    friend bool operator==(const Shape&, const Shape&) = default;
  };

  Shape shape;
  std::vector<std::uint64_t> values;  ///< Each parameter's starts at a word.

  [[nodiscard]] const backend::Function& function() const { return *shape.callable->function; }
  void take_values(const backend::KernelLaunch& launch);
  /// Adds where each parameter's value is.
  void add_slots(std::vector<const void*>& slots) const;
};

/// All of a call that no pass looks into.
struct WholeCall {
  std::string_view because;
};

struct Operation {
  std::size_t node = 0;
  std::variant<RecordedLaunch, backend::Memset, WholeCall> work;

  [[nodiscard]] const RecordedLaunch* launch() const { return std::get_if<RecordedLaunch>(&work); }
  [[nodiscard]] const WholeCall* whole() const { return std::get_if<WholeCall>(&work); }
};

/// A node's own, among operations that are in the order of their nodes.
std::span<const Operation> operations_of(std::size_t node, std::span<const Operation> operations);

/// Adds a node's to `operations`, in order. Its command `is_device_work`.
void record(std::size_t node, command::Command& command, Belongings& belongings, memory::Pool& pool,
            std::vector<Operation>& operations);

}  // namespace kerndock::graph
