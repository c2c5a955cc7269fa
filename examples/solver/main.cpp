// Solves for a field that is known beforehand, by replaying a few recorded iterations at a time.

#include <algorithm>
#include <cmath>
#include <iostream>

#include "solver.hpp"

namespace {

constexpr int side = 64;

/// The reference: a bump with ripples, which is 0 beyond the square.
double field(int row, int col) {
  if (std::min(row, col) < 0 || std::max(row, col) >= side) return 0;
  return (row + 1) * (side - col) / 1000.0 + std::sin(row * col) / 10;
}

}  // namespace

int main() try {
  kerndock::Config config = kerndock::Config::from_environment();
  config.plugin_paths.emplace_back(KERNELS);
  const kerndock::Runtime runtime(config);
  kerndock::Stream stream = runtime.stream();
  std::vector<double> source;
  for (int row = 0; row < side; ++row) {
    for (int col = 0; col < side; ++col) {
      source.push_back(4 * field(row, col) - field(row - 1, col) - field(row + 1, col) -
                       field(row, col - 1) - field(row, col + 1));
    }
  }
  const solver::Solver solver(stream, source, side);

  kerndock::Graph some = stream.record([&] { solver.iterate(stream); });
  some.optimize();
  int iterations = 0;
  for (; stream.download(solver.squares())[0] > 1e-20 && iterations < 1000;
       iterations += solver::Solver::iterations) {
    stream.replay(some);
  }

  const std::vector<double> solution = stream.download(solver.solution);
  double worst = 0;
  for (int i = 0; i < side * side; ++i) {
    const double error = std::abs(solution[i] - field(i / side, i % side));
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  std::cout << iterations << " iterations\n"
            << some.size() << " calls in " << some.launches() << " launches\n"
            << "the solution is within " << worst << " of the reference\n";
  return worst < 1e-8 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
