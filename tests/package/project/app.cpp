#include <cstdio>
#include <kerndock/kerndock.hpp>
#include <vector>

int main() {
  const kerndock::Runtime runtime;
  std::vector<float> x{1, 2, 3};
  runtime.dispatch("saxpy", 1.0F, x, x, x);
  runtime.dispatch("amplify", x);
  std::printf("%g %g %g\n", x[0], x[1], x[2]);
}
