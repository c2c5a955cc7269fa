// triton_host PLUGIN M N K reads two matrices of f16, and writes their product by a Triton kernel.

#include <iostream>
#include <string>
#include <vector>

#include "kerndock/kerndock.hpp"

int main(int count, char** words) {
  if (count != 5) return 2;
  try {
    kerndock::Config config = kerndock::Config::from_environment();
    config.plugin_paths = {words[1]};
    const kerndock::Runtime runtime(config);
    const std::int64_t m = std::stol(words[2]);
    const std::int64_t n = std::stol(words[3]);
    const std::int64_t k = std::stol(words[4]);
    std::vector<kerndock::Half> a(m * k);
    std::vector<kerndock::Half> b(k * n);
    std::vector<kerndock::Half> c(m * n);
    std::cin.read(reinterpret_cast<char*>(a.data()), 2 * m * k);
    std::cin.read(reinterpret_cast<char*>(b.data()), 2 * k * n);
    runtime.dispatch("matmul", kerndock::view(a, {m, k}), kerndock::view(b, {k, n}),
                     kerndock::view(c, {m, n}));
    std::cout.write(reinterpret_cast<const char*>(c.data()), 2 * m * n);
    return std::cin ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
