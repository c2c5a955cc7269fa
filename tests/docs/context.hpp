#pragma once

// What each page's fragments of C++ take for granted. examples.py makes a page into a member
// function.

#include <atomic>
#include <cstdio>
#include <iostream>
#include <kerndock/kerndock.hpp>

struct Page {
  using Floats = kerndock::Buffer<float>;

  kerndock::Runtime runtime;
  kerndock::Stream stream = runtime.stream();
  kerndock::Stream other = runtime.stream();

  Floats ones(const kerndock::Shape& shape) {
    Floats buffer = stream.allocate<float>(shape);
    stream.fill(buffer, 1);
    return buffer;
  }
};

struct Vectors : Page {
  Floats x = ones(3), y = ones(3), out = ones(3);
};

struct Particles : Page {
  Floats force = ones(8), next_force = ones(8), velocity = ones(8), position = ones(8),
         mass = ones(8), total = ones(1);
};

struct Matrices : Page {
  int m = 2, k = 3, n = 4;
  Floats a = ones(m * k), b = ones(k * n), c = ones(m * n);
  Floats x = ones(3), y = ones(3), result = ones(1), image = ones({4, 4}), out = ones({4, 4});
};
