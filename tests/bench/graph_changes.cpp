// The host's cost of changing scalars in a graph and replaying it, beside the raw driver's.

#include "bench/measure.hpp"
#include "bench/raw_calls.hpp"

namespace kerndock::bench {
namespace {

/// `Scalar` chooses which of `advance`'s scalars changes, and `name` is that one's.
template <class Scalar>
void changes(const Runtime& runtime, const RawModule& module, const std::string& title,
             const char* name) {
  Stream stream = runtime.stream();
  auto* const native = static_cast<CUstream>(stream.native());
  const Buffer<float> state = stream.upload(std::vector<float>(32));
  RawChain chain(module, state.data());
  Graph graph = stream.record([&] {
    for (std::size_t call = 0; call < RawChain::length; ++call) {
      RawChain::advances(call) ? stream.dispatch("advance", state, 0.0F, 0)
                               : stream.dispatch("decay", state);
    }
  });

  graph.optimize();

  const auto by_hand = [&](Scalar value) {
    constexpr bool is_rate = std::is_floating_point_v<Scalar>;
    chain.change_and_launch(native, is_rate ? value : 0, is_rate ? 0 : value);
  };
  const auto by_index = [&](Scalar value) {
    for (std::size_t i = 0; i < RawChain::changed; ++i) graph.set(4 * i, arg(name, value));
    stream.replay(graph);
  };
  const auto by_kernel = [&](Scalar value) {
    graph.set("advance", arg(name, value));
    stream.replay(graph);
  };

  // Each step has a new value, so that no change can be skipped, and finds the GPU idle.
  Scalar next = 0;
  const auto timed = [&](const auto& step) {
    return [&stream, &next, step] {
      constexpr int steps = 10;
      double total = 0;
      for (int i = 0; i < steps; ++i) {
        total += microseconds([&] { step(++next); });
        stream.synchronize();
      }
      return total / steps;
    };
  };
  compare("Changing " + title + " in 36 of a chain of 148 calls, and replaying " +
              std::to_string(graph.launches()) + " launches",
          "us", 201,
          {{"cuGraphExecKernelNodeSetParams and cuGraphLaunch", timed(by_hand)},
           {"set, for each call", timed(by_index)},
           {"one set, for the kernel", timed(by_kernel)}});

  const auto result_of = [&](const auto& step, Scalar value) {
    stream.fill(state, 0);
    step(value);
    return stream.download(state);
  };
  if (result_of(by_index, 3) != result_of(by_hand, 3) ||
      result_of(by_kernel, 5) != result_of(by_hand, 5)) {
    throw std::runtime_error("the changed graph and the driver's give different results");
  }
}

}  // namespace
}  // namespace kerndock::bench

int main() {
  using namespace kerndock::bench;
  enter_context();
  const RawModule module;
  for (const bool optimizes : {false, true}) {
    const kerndock::Runtime runtime(
        {.device = "cuda", .plugin_paths = {KERNDOCK_CALLS_PLUGIN}, .optimize_graphs = optimizes});
    changes<float>(runtime, module, "a float", "rate");
    changes<int>(runtime, module, "an integer", "position");
  }
}
