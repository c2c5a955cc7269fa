#include <kerndock/host.hpp>

struct Calls {
  int count;
};

// The first call makes out = 3 * x, if both ask for the same object.
void count(kerndock::HostCall& call, const float* x, float* out) {
  ++call.state<Calls>().count;
  const std::span given(x, call.count(0));
  call.dispatch("blas.saxpy", ++call.state<Calls>().count, given, given, std::span(out, call.count(1)));
}
