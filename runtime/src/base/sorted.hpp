#pragma once

// A vector as a set.

#include <algorithm>
#include <vector>

namespace kerndock {

template <class Value>
void sort_and_drop_repeats(std::vector<Value>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace kerndock
