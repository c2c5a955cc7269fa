// The host's cost of a call with limits, state or steps, beside the raw launches that it comes to.

#include "bench/raw_calls.hpp"

namespace kerndock::bench {
namespace {

constexpr std::size_t rounds = 301;
constexpr int most = 1024;

class Steps {
 public:
  /// Calls take turns among `turns` inputs, which with `resize` have different lengths too.
  Steps(const Runtime& runtime, const RawModule& raw, int turns, bool resize)
      : runtime_(runtime),
        scale_add_(raw.function("scale_add")),
        with_state_(raw.function("with_state")),
        turns_(turns),
        suffix_(resize      ? "; other sizes on every call"
                : turns > 1 ? "; other buffers on every call"
                            : ""),
        w_(runtime, most) {
    for (int turn = 0; turn < turns; ++turn) {
      const std::size_t count = resize ? most - turn : most;
      inputs_.push_back(w_.stream.copy(w_.x).slice(0, count));
      outputs_.push_back(w_.out.slice(0, count));
    }
  }

  void limits() {
    const Kernel kernel = runtime_.kernel("with_settings");
    report(
        "A scalar with limits",
        [&](int turn) { raw(scale_add_, turn, 2, inputs_[turn], w_.y, outputs_[turn]); },
        [&](int turn) { w_.stream.dispatch(kernel, 2.0F, inputs_[turn], w_.y, outputs_[turn]); });
  }

  void state() {
    const Kernel kernel = runtime_.kernel("with_state").instance();
    report(
        "A kernel with state",
        [&](int turn) { raw(with_state_, turn, 2, inputs_[turn], w_.y, outputs_[turn]); },
        [&](int turn) { w_.stream.dispatch(kernel, 2.0F, inputs_[turn], outputs_[turn]); });
  }

  void steps(bool has_state) {
    const Kernel kernel =
        runtime_.kernel(has_state ? "four_steps_with_state" : "four_steps").instance();
    CUfunction second = has_state ? with_state_ : scale_add_;
    const Buffer<float> t = w_.stream.copy(w_.x);
    const Buffer<float> u = w_.stream.copy(w_.x);
    report(
        has_state ? "Four steps, of which one has state and one limits" : "Four steps",
        [&](int turn) {
          const Buffer<float>& x = inputs_[turn];
          raw(scale_add_, turn, 2, x, x, t);
          raw(second, turn, 0.5F, t, has_state ? w_.y : x, u);
          raw(scale_add_, turn, 2, u, x, t);
          raw(scale_add_, turn, 2, t, u, outputs_[turn]);
        },
        [&](int turn) { w_.stream.dispatch(kernel, 2.0F, inputs_[turn], outputs_[turn]); });
  }

 private:
  void raw(CUfunction function, int turn, float a, const Buffer<float>& x, const Buffer<float>& y,
           const Buffer<float>& out) {
    const auto n = static_cast<int>(inputs_[turn].size());
    launch(native_, function, covering(n), a, x.data(), y.data(), out.data(), n);
  }

  template <class Raw, class Dispatch>
  void report(const std::string& title, const Raw& by_hand, const Dispatch& dispatch) {
    w_.stream.synchronize();
    compare(title + suffix_, "us", rounds,
            {{"cuLaunchKernel", time_calls(native_, turns_, by_hand)},
             {"by handle", time_calls(native_, turns_, dispatch)}});
  }

  const Runtime& runtime_;
  CUfunction scale_add_;
  CUfunction with_state_;
  int turns_;
  std::string suffix_;
  Workload w_;
  CUstream native_ = w_.native();
  std::vector<Buffer<float>> inputs_;
  std::vector<Buffer<float>> outputs_;
};

}  // namespace
}  // namespace kerndock::bench

int main() {
  using namespace kerndock::bench;
  const kerndock::Runtime runtime({.device = "cuda", .plugin_paths = {KERNDOCK_CALLS_PLUGIN}});
  enter_context();
  const RawModule raw;
  for (const int turns : {1, 100}) {
    Steps calls(runtime, raw, turns, false);
    calls.limits();
    calls.state();
    calls.steps(false);
    calls.steps(true);
  }
  // State would start afresh on each of these.
  Steps(runtime, raw, 100, true).steps(false);
}
