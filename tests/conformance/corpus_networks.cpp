// The layers of neural networks.

#include <array>
#include <utility>

#include "conformance/corpus.hpp"

namespace kerndock::test {
namespace {

constexpr std::array<std::pair<int, int>, 5> shapes{{{1, 1}, {3, 31}, {5, 33}, {2, 128}, {7, 401}}};
constexpr double epsilon = 1e-5;

Doubles softmax(Doubles values, int cols) {
  for (const auto row : chunks(values, cols)) {
    for (double& value : row) value = std::exp(value);
    const auto sum = sum_of<double>(row);
    for (double& value : row) value /= sum;
  }
  return values;
}

/// Divides each row by its root mean square, and multiplies it by `weight`.
Doubles rmsnorm(Doubles values, const Doubles& weight) {
  for (const auto row : chunks(values, weight.size())) {
    const double squares = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
    const double root = std::sqrt(squares / row.size() + epsilon);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] *= weight[i] / root;
  }
  return values;
}

Doubles layernorm(Doubles values, const Doubles& gamma, const Doubles& beta) {
  for (const auto row : chunks(values, gamma.size())) {
    const double mean = sum_of<double>(row) / row.size();
    for (double& value : row) value -= mean;
  }
  values = rmsnorm(values, gamma);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += beta[i % beta.size()];
  return values;
}

// The inputs of these two are large enough that exp overflows a float unless the maximum is found.

TEST_CASE_FIXTURE(WithInputs, "a block to a row computes softmax in place") {
  for (const auto& [rows, cols] : shapes) {
    Floats x = reals(rows * cols, 95, 100);
    const Doubles expected = softmax(widen(x), cols);
    runtime.dispatch("corpus.softmax_block", x, x, cols);
    check_close(x, expected, 2e-6);
  }
}

TEST_CASE_FIXTURE(WithInputs, "a warp to a row computes softmax with a running maximum") {
  for (const auto& [rows, cols] : shapes) {
    const Floats x = reals(rows * cols, 95, 100);
    Floats y(x.size());
    runtime.dispatch("corpus.softmax_online", x, y, rows, cols);
    check_close(y, softmax(widen(x), cols), 2e-6);
  }
}

Doubles causal_attention(const Doubles& q, const Doubles& k, const Doubles& v, int dim) {
  const auto queries = chunks(q, dim);
  const auto keys = chunks(k, dim);
  Doubles out(q.size());
  for (int at = 0; at < std::ssize(queries); ++at) {
    Doubles scores;
    for (const auto key : std::span(keys).first(at + 1)) {
      scores.push_back(std::inner_product(key.begin(), key.end(), queries[at].begin(), 0.0) /
                       std::sqrt(dim));
    }
    const Doubles weights = softmax(scores, at + 1);
    for (int i = 0; i < (at + 1) * dim; ++i) out[at * dim + i % dim] += weights[i / dim] * v[i];
  }
  return out;
}

TEST_CASE_FIXTURE(WithInputs, "attention uses static and dynamic shared memory side by side") {
  for (const auto& [length, dim] : {std::pair{1, 1}, {5, 67}, {71, 16}}) {
    const Floats q = reals(length * dim, -3, 3);
    const Floats k = reals(length * dim);
    const Floats v = reals(length * dim);
    Floats out(q.size());
    runtime.dispatch("corpus.causal_attention", q, k, v, out, dim);
    check_close(out, causal_attention(widen(q), widen(k), widen(v), dim), 1e-5);
  }
}

TEST_CASE_FIXTURE(WithInputs, "layernorm normalises rows, and gives their means if asked") {
  for (const auto& [rows, cols] : shapes) {
    const Floats x = reals(rows * cols, -1, 3);
    const Floats gamma = reals(cols);
    const Floats beta = reals(cols);
    const Doubles expected = layernorm(widen(x), widen(gamma), widen(beta));
    Floats y(x.size());
    runtime.dispatch("corpus.layernorm", y, nullptr, x, gamma, beta, cols);
    check_close(y, expected, 1e-5);

    Doubles expected_mean = chunk_sums<double>(x, cols);
    for (double& sum : expected_mean) sum /= cols;
    Floats mean(rows);
    runtime.dispatch("corpus.layernorm", y, mean, x, gamma, beta, cols);
    check_close(mean, expected_mean, 1e-5);
  }
}

TEST_CASE_FIXTURE(WithInputs, "layernorm works on pairs of halves") {
  for (const auto& [rows, cols] : {std::pair{1, 2}, {3, 62}, {5, 402}}) {
    const auto x = reals<Half>(rows * cols, -1, 3);
    const auto gamma = reals<Half>(cols);
    const auto beta = reals<Half>(cols);
    std::vector<Half> y(x.size());
    runtime.dispatch("corpus.layernorm_half", y, x, gamma, beta, cols);
    check_close(y, layernorm(widen(x), widen(gamma), widen(beta)), 2e-3);
  }
}

template <class T>
void check_rmsnorm(WithInputs& device, double tolerance) {
  for (const auto& [rows, cols] : shapes) {
    const auto x = device.reals<T>(rows * cols);
    const auto weight = device.reals<T>(cols);
    std::vector<T> y(x.size());
    device.runtime.dispatch("corpus.rmsnorm", y, x, weight, cols);
    check_close(y, rmsnorm(widen(x), widen(weight)), tolerance);
  }
}

TEST_CASE_FIXTURE(WithInputs, "one rmsnorm template serves f32, f16 and bf16") {
  check_rmsnorm<float>(*this, 1e-5);
  check_rmsnorm<Half>(*this, 1e-3);
  check_rmsnorm<BFloat16>(*this, 8e-3);
}

TEST_CASE_FIXTURE(WithInputs, "a warp shuffles halves to find a row's largest magnitude") {
  for (const auto& [rows, cols] : shapes) {
    auto x = reals<Half>(rows * cols, -50, 50);
    Doubles expected = widen(x);
    for (const auto row : chunks(expected, cols)) {
      double top = 0;
      for (const double value : row) top = std::max(top, std::abs(value));
      for (double& value : row) value /= top;
    }
    runtime.dispatch("corpus.absmax_scale", x, cols);
    check_close(x, expected, 1e-3);
  }
}

}  // namespace
}  // namespace kerndock::test
