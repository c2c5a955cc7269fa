#pragma once

// Calling the `rack` plugin, and making other kernels of its.

#include <string>

#include "conformance/suite.hpp"

namespace kerndock::test {

struct WithRack : OnDevice {
  Buffer<float> image = shaped({1, 2, 3, 4, 5, 6}, {2, 3});
  Buffer<float> out = shaped(Floats(6), {2, 3});

  Buffer<float> shaped(const Floats& values, const Shape& shape) {
    Buffer<float> buffer = stream.allocate<float>(shape);
    stream.upload(values, buffer);
    return buffer;
  }

  /// `image` times `factor`, plus `term`.
  static Floats times(float factor, float term = 0) {
    Floats values = counting<float>(6, 1);
    for (float& value : values) value = value * factor + term;
    return values;
  }

  /// What a call with `image`, `out` and then `rest` leaves in `out`.
  template <class Callee, class... Rest>
  Floats call(const Callee& kernel, Rest&&... rest) {
    stream.dispatch(kernel, image, out, std::forward<Rest>(rest)...);
    return stream.download(out);
  }

  Floats replay(const Graph& graph) {
    stream.replay(graph);
    return stream.download(out);
  }

  /// The last kernel of a plugin `chain`, whose `tables` start on line 2. It needs no compiler.
  Kernel chain(const std::string& tables) {
    const std::string header =
        "plugin = { name = 'chain', requires = { rack = '1', blas = '*', image = '*' } }\n";
    return runtime.add_source(header + tables, {}).back();
  }

  /// The same for one kernel that takes `image` and `out`, and then `more`. Its steps are on
  /// line 4.
  Kernel filter(const std::string& steps, const std::string& more = "") {
    return chain(
        "[kernels.filter]\nparams = ['in f32 image[rows, cols]', 'out f32 out[rows, cols]', " +
        more + "]\nsteps = [" + steps + "]");
  }
};

}  // namespace kerndock::test
