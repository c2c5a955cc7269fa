#pragma once

// Calls that leave buffers out, and what a stream supplies for them.

#include <cstddef>
#include <memory>
#include <vector>

#include "kerndock/argument.hpp"

namespace kerndock {

/// A call whose outputs are still to be allocated, from `Stream::plan`. Put each in its place
/// among `arguments`, under the name that is there, and pass those to `dispatch_list`.
///
/// An `out` is left out by passing nothing for it, or null unless it is `optional`. So is an
/// `optional` input, which is then null. A positional call that is short leaves out the last of
/// those, and gives extents by name.
struct CallPlan {
  struct Output {
    std::size_t argument = 0;
    Type type;
    Shape shape;  ///< Flat, if the call gives it strides with gaps.
  };

  /// All by name. They refer to the caller's values, and to this plan.
  std::vector<Argument> arguments;
  std::vector<Output> outputs;
  /// Keeps the names alive.
  std::shared_ptr<const void> schema;
};

/// A call that is ready for `dispatch_list`, from `Stream::sample_call`.
struct SampleCall {
  /// All by name. The buffers that were made for it have the type and the layout that the schema
  /// gives them. The other arguments still refer to the caller's values.
  std::vector<Argument> arguments;
  /// Keeps those buffers and the names alive.
  std::shared_ptr<const void> owner;
  /// The whole memory of each `inout` that was made for it, which a call changes.
  std::vector<AnyBuffer> changed{};
};

}  // namespace kerndock
