// The bundled nn plugin, forward and backward, against its definitions worked out in double.

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "conformance/corpus.hpp"

namespace kerndock::test {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// A buffer, and the values that it was given.
template <class T>
struct Tensor {
  Buffer<T> buffer;
  Doubles values;

  double operator[](std::size_t i) const { return values[i]; }
};

/// Makes tensors of `T`, and compares them with what is expected.
template <class T>
struct Layers : WithInputs {
  /// Half a last place of `T`, and a little for the arithmetic in f32.
  static constexpr double rounding = std::is_same_v<T, float>  ? 1e-5
                                     : std::is_same_v<T, Half> ? 5e-4
                                                               : 4e-3;

  /// Which of a case's buffers starts one element past an aligned address, if any does.
  int misaligned = -1;
  int made = 0;

  template <class Element = T>
  Tensor<Element> tensor(const Shape& shape, const Doubles& values) {
    const std::size_t shift = made++ == misaligned ? 1 : 0;
    const std::vector<Element> rounded(values.begin(), values.end());
    const auto buffer = stream.allocate<Element>(shift + values.size()).slice(shift, values.size());
    stream.upload(rounded, buffer);
    return {buffer.reshape(shape), widen(rounded)};
  }

  static int count(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<int>());
  }

  template <class Element = T>
  Tensor<Element> input(const Shape& shape, double low = -1, double high = 1) {
    return tensor<Element>(shape, reals<double>(count(shape), low, high));
  }

  template <class Element = T>
  Buffer<Element> output(const Shape& shape) {
    return tensor<Element>(shape, Doubles(count(shape), undefined)).buffer;
  }

  template <class Element>
  void expect(const Buffer<Element>& buffer, const Doubles& expected, double more = 0) {
    check_close(stream.download(buffer), expected, Layers<Element>::rounding + more);
  }

  /// Calls `test` on awkward matrices, and then on one with each of its `buffers` misaligned.
  template <class Test>
  void for_each_matrix(int buffers, const Test& test) {
    // For 8 threads to a row, a warp and a block; and for one slice of rows, and several.
    std::vector<std::array<int, 3>> cases{{0, 8, -1},  {2, 0, -1},   {3, 1, -1},   {259, 8, -1},
                                          {5, 67, -1}, {5, 128, -1}, {5, 264, -1}, {2, 1032, -1}};
    if (runtime.device() != "cpu") {
      for (const int cols : {4096, 4099, 16384, 32768, 32776, 200000}) {
        cases.push_back({cols < 30000 ? 3 : 1, cols, -1});
      }
      cases.push_back({70001, 1, -1});
    }
    for (int buffer = 0; buffer < buffers; ++buffer) cases.push_back({2, 16, buffer});
    for (const std::array<int, 3>& sizes : cases) {
      INFO(sizes[0], " by ", sizes[1], ", with buffer ", sizes[2], " misaligned");
      misaligned = sizes[2];
      made = 0;
      test(sizes[0], sizes[1]);
    }
  }
};

/// Layernorm and its gradients. If it is not `centred`, and has no bias, it is rmsnorm.
struct Norm {
  Doubles y, mean, rstd, grad_x, grad_weight, grad_bias;

  Norm(const Doubles& x, const Doubles& weight, const Doubles& bias, const Doubles& grad_y,
       int rows, bool centred, double eps)
      : grad_weight(weight.size()), grad_bias(weight.size()) {
    const std::size_t cols = weight.size();
    const auto average = [&](const auto& term) {
      double sum = 0;
      for (std::size_t i = 0; i < cols; ++i) sum += term(i) / static_cast<double>(cols);
      return sum;
    };
    for (int row = 0; row < rows; ++row) {
      const double* in = x.data() + row * cols;
      const double* grad = grad_y.data() + row * cols;
      const double centre = centred ? average([&](auto i) { return in[i]; }) : 0;
      const double variance = average([&](auto i) { return std::pow(in[i] - centre, 2); }) + eps;
      const double scale = 1 / std::sqrt(variance);
      // The chain rule, by way of the mean and of the variance.
      const double by_mean = centred ? average([&](auto i) { return grad[i] * weight[i]; }) : 0;
      const double by_variance = average([&](auto i) {
        return grad[i] * weight[i] * (in[i] - centre) * -0.5 * std::pow(variance, -1.5);
      });
      mean.push_back(centre);
      rstd.push_back(scale);
      for (std::size_t i = 0; i < cols; ++i) {
        y.push_back((in[i] - centre) * scale * weight[i] + bias[i]);
        grad_x.push_back((grad[i] * weight[i] - by_mean) * scale +
                         2 * (in[i] - centre) * by_variance);
        grad_weight[i] += grad[i] * (in[i] - centre) * scale;
        grad_bias[i] += grad[i];
      }
    }
  }
};

/// What a sum in f32 of that many terms may lose.
double lost_in(int terms) { return 1e-6 * std::sqrt(terms); }

TEST_CASE_TEMPLATE("rmsnorm and its gradients are right for any size and alignment", T, float, Half,
                   BFloat16) {
  Layers<T> on;
  on.for_each_matrix(5, [&](int rows, int cols) {
    const auto x = on.input({rows, cols}, -2, 3);
    const auto weight = on.input({cols});
    const auto grad_y = on.input({rows, cols});
    const auto y = on.output({rows, cols});
    const auto grad_x = on.output({rows, cols});
    const auto grad_weight = on.output({cols});
    const auto rstd = on.template output<float>({rows});
    on.stream.dispatch("nn.rmsnorm", x.buffer, weight.buffer, y, rstd, 0.25);
    on.stream.dispatch("nn.rmsnorm_backward", grad_y.buffer, x.buffer, weight.buffer, rstd, grad_x,
                       grad_weight);

    const Norm expected(x.values, weight.values, Doubles(cols), grad_y.values, rows, false, 0.25);
    on.expect(y, expected.y);
    on.expect(rstd, expected.rstd);
    on.expect(grad_x, expected.grad_x);
    on.expect(grad_weight, expected.grad_weight, lost_in(rows));
  });
}

TEST_CASE_TEMPLATE("layernorm and its gradients are right for any size and alignment", T, float,
                   Half, BFloat16) {
  Layers<T> on;
  on.for_each_matrix(4, [&](int rows, int cols) {
    const auto x = on.input({rows, cols}, -2, 3);
    const auto weight = on.input({cols});
    const auto bias = on.input({cols});
    const auto y = on.output({rows, cols});
    const auto grad_y = on.input({rows, cols});
    const auto grad_x = on.output({rows, cols});
    const auto grad_weight = on.output({cols});
    const auto grad_bias = on.output({cols});
    const auto mean = on.template output<float>({rows});
    const auto rstd = on.template output<float>({rows});
    on.stream.dispatch("nn.layernorm", x.buffer, weight.buffer, bias.buffer, y, mean, rstd, 0.25);
    on.stream.dispatch("nn.layernorm_backward", grad_y.buffer, x.buffer, weight.buffer, mean, rstd,
                       grad_x, grad_weight, grad_bias);

    const Norm expected(x.values, weight.values, bias.values, grad_y.values, rows, true, 0.25);
    on.expect(y, expected.y);
    on.expect(mean, expected.mean);
    on.expect(rstd, expected.rstd);
    on.expect(grad_x, expected.grad_x);
    on.expect(grad_weight, expected.grad_weight, lost_in(rows));
    on.expect(grad_bias, expected.grad_bias, lost_in(rows));
  });
}

TEST_CASE_FIXTURE(Layers<float>, "a norm's backward gives just the gradients that are wanted") {
  const auto x = input({3, 5});
  const auto weight = input({5});
  const auto grad_y = input({3, 5});
  const Norm expected(x.values, weight.values, Doubles(5), grad_y.values, 3, true, 0);
  const auto mean = tensor({3}, expected.mean);
  const auto rstd = tensor({3}, expected.rstd);
  const auto backward = [&](const auto& grad_weight, const auto& grad_bias) {
    const auto grad_x = output({3, 5});
    stream.dispatch("nn.layernorm_backward", grad_y.buffer, x.buffer, weight.buffer, mean.buffer,
                    rstd.buffer, grad_x, grad_weight, grad_bias);
    expect(grad_x, expected.grad_x);
  };
  const auto wanted = output({5});
  backward(nullptr, nullptr);
  backward(wanted, nullptr);
  expect(wanted, expected.grad_weight);
  backward(nullptr, wanted);
  expect(wanted, expected.grad_bias);

  const Norm uncentred(x.values, weight.values, Doubles(5), grad_y.values, 3, false, 0);
  const auto grad_x = output({3, 5});
  stream.dispatch("nn.rmsnorm_backward", grad_y.buffer, x.buffer, weight.buffer,
                  tensor({3}, uncentred.rstd).buffer, grad_x, nullptr);
  expect(grad_x, uncentred.grad_x);
}

TEST_CASE_FIXTURE(Layers<float>, "layernorm is accurate far from 0, and exact for a constant row") {
  for (const int cols : {100, 101}) {
    Doubles values = reals<double>(cols, 9999, 10001);
    values.insert(values.end(), cols, 1000.1);
    const auto x = tensor({2, cols}, values);
    const auto weight = input({cols});
    const auto bias = input({cols});
    const auto y = output({2, cols});
    const auto rstd = output({2});
    stream.dispatch("nn.layernorm", x.buffer, weight.buffer, bias.buffer, y, output({2}), rstd);

    const Norm expected(x.values, weight.values, bias.values, x.values, 2, true, 1e-5);
    expect(y, expected.y, 1e-3);  // The last place of the mean.
    expect(rstd, expected.rstd);
    CHECK(widen(stream.download(y.reshape({2 * cols}).slice(cols, cols))) == bias.values);
  }
}

TEST_CASE_TEMPLATE("softmax and its gradient are right for any size and alignment", T, float, Half,
                   BFloat16) {
  Layers<T> on;
  on.for_each_matrix(4, [&](int rows, int cols) {
    const auto x = on.input({rows, cols}, -101, -99);  // So that a stray 0 would be the greatest.
    const auto y = on.output({rows, cols});
    const auto grad_y = on.input({rows, cols});
    const auto grad_x = on.output({rows, cols});
    on.stream.dispatch("nn.softmax", x.buffer, y);
    on.stream.dispatch("nn.softmax_backward", grad_y.buffer, y, grad_x);

    // All are compared in units of a typical y, or else a wide row would pass with any values.
    // Below that, f16 has fewer places.
    const double unit = std::max(1.0 / cols, std::is_same_v<T, Half> ? 0x1p-14 : 0);
    const auto in_units = [&](const Buffer<T>& buffer) {
      Doubles values = widen(on.stream.download(buffer));
      for (double& value : values) value /= unit;
      return values;
    };
    const Doubles given = in_units(y);
    Doubles expected_y;
    Doubles expected_grad;
    for (int first = 0; first < rows * cols; first += cols) {
      double sum = 0;
      double dot = 0;
      for (int i = first; i < first + cols; ++i) {
        sum += std::exp(x[i]);
        dot += grad_y[i] * given[i] * unit;
      }
      for (int i = first; i < first + cols; ++i) {
        expected_y.push_back(std::exp(x[i]) / sum / unit);
        expected_grad.push_back(given[i] * (grad_y[i] - dot));
      }
    }
    check_close(given, expected_y, on.rounding);
    check_close(in_units(grad_x), expected_grad, on.rounding);
  });
}

TEST_CASE_TEMPLATE("softmax takes masks and large values, and a NaN spoils only its own row", T,
                   float, Half, BFloat16) {
  Layers<T> on;
  const double large = std::is_same_v<T, Half> ? 60000 : 3e38;
  for (const int cols : {8, 9, 1032}) {
    CAPTURE(cols);
    const auto softmax = [&](double rest, double first, double last) {
      Doubles x(cols, rest);
      x.front() = first;
      x.back() = last;
      x.insert(x.end(), cols, 0);
      const auto y = on.output({2, cols});
      on.stream.dispatch("nn.softmax", on.tensor({2, cols}, x).buffer, y);
      Doubles result = widen(on.stream.download(y));
      CHECK(result.back() * cols == doctest::Approx(1).epsilon(on.rounding));
      result.resize(cols);
      return result;
    };
    Doubles halves(cols);
    halves.front() = halves.back() = 0.5;
    CHECK(softmax(-endless, 3, 3) == halves);
    CHECK(softmax(-large, large, large) == halves);
    CHECK(softmax(-endless, -large, -large) == halves);
    for (const Doubles& spoilt : {softmax(0, 0, undefined), softmax(0, endless, 0),
                                  softmax(-endless, -endless, -endless)}) {
      CHECK(std::ranges::all_of(spoilt, [](double value) { return std::isnan(value); }));
    }
  }
}

TEST_CASE_TEMPLATE("silu_mul and its gradients are right for any size and alignment", T, float,
                   Half, BFloat16) {
  Layers<T> on;
  on.for_each_matrix(6, [&](int rows, int cols) {
    const auto gate = on.input({rows, cols}, -8, 8);
    const auto up = on.input({rows, cols});
    const auto grad_y = on.input({rows, cols});
    const auto y = on.output({rows, cols});
    const auto grad_gate = on.output({rows, cols});
    const auto grad_up = on.output({rows, cols});
    on.stream.dispatch("nn.silu_mul", gate.buffer, up.buffer, y);
    on.stream.dispatch("nn.silu_mul_backward", grad_y.buffer, gate.buffer, up.buffer, grad_gate,
                       grad_up);

    const auto silu = [](double x) { return x / (1 + std::exp(-x)); };
    std::array<Doubles, 3> expected;
    for (int i = 0; i < rows * cols; ++i) {
      expected[0].push_back(silu(gate[i]) * up[i]);
      expected[1].push_back((silu(gate[i] + 1e-6) - silu(gate[i] - 1e-6)) / 2e-6 * up[i] *
                            grad_y[i]);
      expected[2].push_back(silu(gate[i]) * grad_y[i]);
    }
    on.expect(y, expected[0]);
    on.expect(grad_gate, expected[1]);
    on.expect(grad_up, expected[2]);
  });
}

TEST_CASE_FIXTURE(OnDevice, "silu_mul has its limits at extreme gates, and passes on a NaN") {
  constexpr float boundless = std::numeric_limits<float>::infinity();
  const Floats gate{-boundless, -3e38F, -200, 200, 3e38F, boundless, std::nanf("")};
  const Floats ones(gate.size(), 1);
  Floats y = ones;
  Floats grad_gate = ones;
  Floats grad_up = ones;
  runtime.dispatch("nn.silu_mul", gate, ones, y);
  runtime.dispatch("nn.silu_mul_backward", ones, gate, ones, grad_gate, grad_up);
  for (Floats* result : {&y, &grad_gate, &grad_up}) {
    CHECK(std::isnan(result->back()));
    result->pop_back();
  }
  CHECK(y == Floats{0, 0, 0, 200, 3e38F, boundless});
  CHECK(grad_gate == Floats{0, 0, 0, 1, 1, 1});
  CHECK(grad_up == y);
}

TEST_CASE_TEMPLATE("rotary and its gradient are right for any size and alignment", T, float, Half,
                   BFloat16) {
  Layers<T> on;
  on.for_each_matrix(4, [&](int seq, int half) {
    const Shape shape{2, seq, seq * half < 2000 ? 3 : 1, 2L * half};
    const auto x = on.input(shape);
    const auto cos = on.template input<float>({seq, half});
    const auto sin = on.template input<float>({seq, half});
    const auto y = on.output(shape);
    const auto grad_y = on.input(shape);
    const auto grad_x = on.output(shape);
    on.stream.dispatch("nn.rotary", x.buffer, cos.buffer, sin.buffer, y);
    on.stream.dispatch("nn.rotary_backward", grad_y.buffer, cos.buffer, sin.buffer, grad_x);

    // y = x * cos + rotate_half(x) * sin, and each term passes the gradient back to its own x.
    Doubles expected_y;
    Doubles expected_grad(x.values.size());
    for (int i = 0; i < on.count(shape); ++i) {
      const std::size_t angle = i / (shape[2] * shape[3]) % seq * half + i % half;
      const bool is_low = i / half % 2 == 0;
      const int partner = is_low ? i + half : i - half;
      const double sine = is_low ? -sin[angle] : sin[angle];
      expected_y.push_back(x[i] * cos[angle] + x[partner] * sine);
      expected_grad[i] += grad_y[i] * cos[angle];
      expected_grad[partner] += grad_y[i] * sine;
    }
    on.expect(y, expected_y);
    on.expect(grad_x, expected_grad);
  });
}

TEST_CASE_FIXTURE(Layers<float>, "an odd head and a negative eps are refused") {
  const auto angles = input({1, 1}).buffer;
  CHECK_REFUSED(stream.dispatch("nn.rotary", input({1, 1, 1, 3}).buffer, angles, angles,
                                output({1, 1, 1, 3})),
                bad_argument, "dim % 2 == 0");
  CHECK_REFUSED(stream.dispatch("nn.rmsnorm", input({1, 2}).buffer, input({2}).buffer,
                                output({1, 2}), output({1}), -1),
                bad_argument, "eps");
}

TEST_CASE_FIXTURE(Layers<BFloat16>, "the layers reach past 2^31 elements, on a GPU" *
                                        doctest::skip(Config::from_environment().device == "cpu")) {
  constexpr std::int64_t cols = 4096;
  constexpr std::int64_t rows = (std::int64_t{1} << 31) / cols + 1;
  const auto last_row = [](const Buffer<BFloat16>& all) {
    return all.slice((rows - 1) * cols, cols);
  };
  const auto flat_x = stream.allocate<BFloat16>(rows * cols);
  const auto flat_y = stream.allocate<BFloat16>(rows * cols);
  const auto flat_grad = stream.allocate<BFloat16>(rows * cols);
  const auto own = input({cols}, -2, 3);
  const auto weight = input({cols});
  stream.fill(flat_x, BFloat16(0));
  stream.copy(own.buffer, last_row(flat_x));
  const auto x = flat_x.reshape({rows, cols});
  const auto y = flat_y.reshape({rows, cols});
  const auto grad = flat_grad.reshape({rows, cols});
  const auto mean = stream.allocate<float>(rows);
  const auto rstd = stream.allocate<float>(rows);

  // Only the last row is not 0, so it alone makes the weight's gradient.
  const auto grad_weight = output({cols});
  const Norm layer(own.values, weight.values, weight.values, own.values, 1, true, 1e-5);
  stream.dispatch("nn.layernorm", x, weight.buffer, weight.buffer, y, mean, rstd);
  stream.dispatch("nn.layernorm_backward", x, x, weight.buffer, mean, rstd, grad, grad_weight,
                  nullptr);
  expect(last_row(flat_y), layer.y);
  expect(last_row(flat_grad), layer.grad_x);
  expect(grad_weight, layer.grad_weight);

  // The rest must give the last row what they give it alone.
  const auto alone = own.buffer.reshape({1, cols});
  const auto result = output({1, cols});
  const auto expect_same = [&] { expect(last_row(flat_y), widen(stream.download(result))); };
  stream.dispatch("nn.rmsnorm", x, weight.buffer, y, rstd);
  stream.dispatch("nn.rmsnorm", alone, weight.buffer, result, output<float>({1}));
  expect_same();
  stream.dispatch("nn.softmax", x, y);
  stream.dispatch("nn.softmax", alone, result);
  expect_same();
  stream.dispatch("nn.softmax_backward", x, x, y);
  stream.dispatch("nn.softmax_backward", alone, alone, result);
  expect_same();
  stream.dispatch("nn.silu_mul", x, x, y);
  stream.dispatch("nn.silu_mul", alone, alone, result);
  expect_same();
  const auto angles = input<float>({1, 64}).buffer;
  const Shape all{rows, 1, cols / 128, 128};
  const Shape one{1, 1, cols / 128, 128};
  stream.dispatch("nn.rotary", x.reshape(all), angles, angles, y.reshape(all));
  stream.dispatch("nn.rotary", alone.reshape(one), angles, angles, result.reshape(one));
  expect_same();
}

}  // namespace
}  // namespace kerndock::test
