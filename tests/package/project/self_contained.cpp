#include <array>
#include <cstdio>
#include <kerndock/kerndock.hpp>

namespace {
const kerndock::Runtime runtime;  // Made before main, and it still sees the static plugins.
}

int main() {
  std::array<int, 1> red{};
  std::array<int, 1> blue{};
  runtime.dispatch("red.paint", red);
  runtime.dispatch("blue.paint", blue);
  std::printf("%d %d\n", red[0], blue[0]);
}
