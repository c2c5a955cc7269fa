// Host functions that keep state, and that call another plugin.

#include <atomic>
#include <kerndock/glue/host.hpp>
#include <span>

namespace {

std::atomic<int>& living() {
  static std::atomic<int> count{0};
  return count;
}

struct Tally {
  explicit Tally(int first) : calls(first) { ++living(); }
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally() { --living(); }

  int calls;
};

}  // namespace

void tally(kerndock::HostCall& call, const float* x, float* out) {
  const std::span given(x, call.count(0));
  const std::span result(out, call.count(1));
  call.dispatch("blas.saxpy", 0.0F, given, given, result);
  call.dispatch("rack.offset", result, nullptr, call.state<Tally>(1).calls++, result);
}

void living_tallies(kerndock::HostCall& call, const float* x, float* out) {
  call.dispatch("offset", std::span(x, call.count(0)), nullptr, living().load(),
                std::span(out, call.count(1)));
}

void host_trail(kerndock::HostCall& call, const float* image, float* last, float* out) {
  const std::size_t n = call.count(0);
  call.dispatch("trail", call.array(image, {1, n}), call.array(out, {1, n}));
  call.dispatch("offset", std::span(out, n), std::span(last, n), 0, std::span(out, n));
  call.dispatch("offset", std::span(image, n), nullptr, 0, std::span(last, n));
}
