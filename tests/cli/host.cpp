// A host that knows nothing of its deployment.

#include <iostream>

#include "kerndock/kerndock.hpp"

int main() {
  try {
    const kerndock::Runtime runtime;
    std::vector<float> result(1);
    runtime.dispatch("total", std::vector<float>{1, 2, 4}, result);
    std::cout << "total " << result[0] << ", limit " << (runtime.memory().limit >> 30) << '\n';
    std::cout << runtime.kernel("blur").name() << '\n';
  } catch (const kerndock::Error& error) {
    std::cout << error.what() << '\n';
  }
}
