// Stencils and particles.

#include <array>
#include <utility>

#include "conformance/corpus.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(WithInputs, "a 1-D stencil reads its halo, and weights in constant memory") {
  for (const int n : {0, 1, 3, 128, 130, 1009}) {
    CAPTURE(n);
    const Floats taps = reals(7);
    const Floats x = reals(n);
    Doubles expected(n);
    for (int i = 0; i < n; ++i) {
      for (int j = std::max(i - 3, 0); j <= std::min(i + 3, n - 1); ++j) {
        expected[i] += double{taps[j - i + 3]} * x[j];
      }
    }
    Floats y(n);
    stream.set_global("corpus.taps", taps);
    stream.dispatch("corpus.stencil_1d", x, y);
    check_close(y, expected, 1e-5);
  }
}

/// Heat flows between each pair of neighbours, and so none crosses an edge.
Doubles diffuse(const Doubles& u, double alpha, int nx) {
  Doubles next = u;
  const auto flow = [&](int from, int to) {
    next[from] -= alpha * (u[from] - u[to]);
    next[to] += alpha * (u[from] - u[to]);
  };
  for (int i = 0; i < std::ssize(u); ++i) {
    if (i % nx > 0) flow(i, i - 1);
    if (i >= nx) flow(i, i - nx);
  }
  return next;
}

TEST_CASE_FIXTURE(WithInputs, "steps of a 2-D stencil diffuse heat across the edges of blocks") {
  for (const auto& [nx, ny] : {std::pair{1, 1}, {16, 8}, {17, 9}, {1, 31}, {53, 29}}) {
    const Floats start = reals(nx * ny);
    Doubles expected = widen(start);
    Buffer<float> u = stream.upload(start).reshape({ny, nx});
    Buffer<float> next = stream.allocate<float>({ny, nx});
    for (int step = 0; step < 4; ++step) {
      stream.dispatch("corpus.heat_2d", u, next, 0.125F);
      std::swap(u, next);
      expected = diffuse(expected, 0.125, nx);
    }
    check_close(stream.download(u), expected, 1e-5);
  }
}

constexpr std::array<std::array<int, 3>, 4> volumes{
    {{1, 1, 1}, {16, 8, 2}, {5, 3, 11}, {19, 13, 5}}};

/// Sums each cell's 27 neighbours, with zeros outside. A neighbour's weight goes by how many of its
/// coordinates differ from the cell's.
Doubles convolve(const Doubles& u, const std::array<double, 4>& weights, int nx, int ny, int nz) {
  Doubles out(u.size());
  for (int i = 0; i < nx * ny * nz; ++i) {
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const int dx = neighbour % 3 - 1;
      const int dy = neighbour / 3 % 3 - 1;
      const int dz = neighbour / 9 - 1;
      const int x = i % nx + dx;
      const int y = i / nx % ny + dy;
      const int z = i / nx / ny + dz;
      if (x < 0 || x >= nx || y < 0 || y >= ny || z < 0 || z >= nz) continue;
      out[i] += weights[dx * dx + dy * dy + dz * dz] * u[(z * ny + y) * nx + x];
    }
  }
  return out;
}

TEST_CASE_FIXTURE(WithInputs, "a 3-D stencil marches through planes in shared memory") {
  for (const auto& [nx, ny, nz] : volumes) {
    const Doubles u = reals<double>(nx * ny * nz);
    Doubles out(u.size());
    runtime.dispatch("corpus.laplace_3d", u, out, nx, ny, nz);
    check_close(out, convolve(u, {-6, 1, 0, 0}, nx, ny, nz), 1e-12);
  }
}

TEST_CASE_FIXTURE(WithInputs, "overlapping 3-D blocks sum each cell's neighbourhood") {
  for (const auto& [nx, ny, nz] : volumes) {
    const Ints u = integers(nx * ny * nz, -1000, 1000);
    Ints out(u.size());
    runtime.dispatch("corpus.box_3d", u, out, nx, ny, nz);
    CHECK(widen(out) == convolve(widen(u), {1, 1, 1, 1}, nx, ny, nz));
  }
}

/// Three numbers for each body's four: x, y, z and mass.
Doubles accelerations(const Doubles& bodies) {
  constexpr double softening = 0.01;
  const auto each = chunks(bodies, 4);
  Doubles all;
  for (const auto body : each) {
    std::array<double, 3> sum{};
    for (const auto other : each) {
      const double distance =
          std::hypot(other[0] - body[0], other[1] - body[1], other[2] - body[2]);
      const double strength = other[3] / std::pow(distance * distance + softening, 1.5);
      for (int axis = 0; axis < 3; ++axis) sum[axis] += strength * (other[axis] - body[axis]);
    }
    all.insert(all.end(), sum.begin(), sum.end());
  }
  return all;
}

TEST_CASE_FIXTURE(WithInputs, "tiles of float4 bodies give every pair's pull, at any block size") {
  for (const int n : {0, 1, 33, 128, 307}) {
    CAPTURE(n);
    Floats bodies = reals(4 * n);
    for (const auto body : chunks(bodies, 4)) body[3] = (body[3] + 2) / n;
    const Doubles expected = accelerations(widen(bodies));
    const Buffer<float> on_device = stream.upload(bodies);
    Floats result(3 * n);
    stream.dispatch("corpus.nbody", on_device, result);
    check_close(result, expected, 1e-4);
    Floats retuned(3 * n);
    stream.dispatch("corpus.nbody", Launch{.block = {50}}, on_device, retuned);
    check_close(retuned, expected, 1e-4);
  }
}

}  // namespace
}  // namespace kerndock::test
