#pragma once

// Conjugate gradients for Poisson's equation on a square, as calls that need nothing from the host.

#include <array>
#include <cstdint>
#include <kerndock/kerndock.hpp>
#include <vector>

namespace solver {

class Solver {
 public:
  using Doubles = kerndock::Buffer<double>;

  /// Between two tests for convergence. It is even, so they end with `squares` in its first place.
  static constexpr int iterations = 8;

  /// `source` has `side` by `side` values.
  Solver(kerndock::Stream& stream, const std::vector<double>& source, std::uint32_t side)
      : solution(stream.allocate<double>(source.size())),
        side_(side),
        source_(stream.upload(source)) {
    for (Doubles* buffer : {&residual_, &direction_, &image_}) {
      *buffer = stream.allocate<double>(source.size());
    }
    for (Doubles& number : squares_) number = stream.allocate<double>(1);
    curvature_ = stream.allocate<double>(1);
    start(stream);
  }

  void start(kerndock::Stream& stream) const {
    stream.fill(solution, 0.0);
    stream.copy(source_, residual_);
    stream.copy(source_, direction_);
    stream.dispatch("blas.dot", residual_, residual_, squares_[0]);
  }

  void iterate(kerndock::Stream& stream) const {
    for (int i = 0; i < iterations; ++i) {
      const Doubles& before = squares_[i % 2];
      const Doubles& after = squares_[1 - i % 2];
      stream.dispatch("solver.laplace", direction_, image_, side_);
      stream.dispatch("blas.dot", direction_, image_, curvature_);
      stream.dispatch("solver.add_share", 1.0, before, curvature_, direction_, solution);
      stream.dispatch("solver.add_share", -1.0, before, curvature_, image_, residual_);
      stream.dispatch("blas.dot", residual_, residual_, after);
      stream.dispatch("solver.turn", after, before, residual_, direction_);
    }
  }

  /// The sum of the residual's squares.
  [[nodiscard]] const Doubles& squares() const { return squares_[0]; }

  Doubles solution;

 private:
  std::uint32_t side_;
  Doubles source_, residual_, direction_, image_, curvature_;
  std::array<Doubles, 2> squares_;
};

}  // namespace solver
