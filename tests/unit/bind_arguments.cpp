#include "support/binder.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

using Floats = std::vector<float>;

struct Saxpy {
  Binder call{
      "params = ['f32 a', 'in f32 x[n]', 'in f32 y[n]', 'out f32 out[n]', 'u64 n']\n"
      "threads = 'n'"};
  Floats x = Floats(3);
  Floats y = Floats(3);
  Floats out = Floats(3);
};

TEST_CASE_FIXTURE(Saxpy, "inferable scalars are all passed, or none") {
  CHECK(call(2.0F, x, y, out)["n"] == 3);
  CHECK(call(2.0F, x, y, out, 2)["n"] == 2);
  Binder two("params = ['in f32 x[r, c]', 'i32 r', 'i32 c']\ngrid = 1");
  CHECK_REFUSED(two(x, 3), bad_argument, "takes 1 positional argument (x), or 3 with r and c");
}

TEST_CASE_FIXTURE(Saxpy, "too few, too many and swapped arguments are named") {
  CHECK_REFUSED(call(2.0F, x, y), bad_argument, "p.k: takes 4", "got 3: out is missing");
  CHECK_REFUSED(call(2.0F, x, y, out, 3, 4), bad_argument, "or 5 with n, but got 6");
  CHECK_REFUSED(call(x, 2.0F, y, out), bad_argument,
                "p.k: a is a buffer of 3 f32, but must be a value of type f32");
  CHECK_REFUSED(call(2.0F, x, 7, out), bad_argument, "y is the i32 7, but must be a buffer");
  CHECK_REFUSED(call(2.0F, x, nullptr, out), bad_argument, "y is null, but must be a buffer");
  CHECK_REFUSED(call(), bad_argument, "a is missing");
}

TEST_CASE_FIXTURE(Saxpy, "any parameter may be passed by name, after the others") {
  CHECK(call(2.0F, x, y, out, arg("n", 2))["n"] == 2);
  CHECK(call(x, y, arg("out", out), arg("a", 2))["n"] == 3);
  CHECK_REFUSED(call(arg("a", 2), x, y, out), bad_argument, "named values come last, but a");
  CHECK_REFUSED(call(x, y, out, arg("a", 1), arg("a", 2)), bad_argument, "a is given twice");
  CHECK_REFUSED(call(2, x, y, arg("otu", out)), bad_argument, "'otu'", "did you mean out?");
  CHECK_REFUSED(call(arg("a", 1), arg("x", x), arg("out", out)), bad_argument, "y is missing");
}

TEST_CASE("computed scalars and scratch are never passed") {
  Binder call("params = ['i32 n', 'i32 twice = 2 * n', 'scratch f64 s[twice]']\ngrid = 1");
  CHECK(call(4)["twice"] == 8);
  CHECK(call.bytes("s") == 64);
  CHECK_REFUSED(call(4, arg("twice", 8)), bad_argument, "twice is supplied by the runtime");
  CHECK_REFUSED(call(1 << 30), bad_argument, "twice = 2147483648, which doesn't fit in i32");
  CHECK_REFUSED(call(-1), bad_argument, "s can't have a negative extent: twice = -2");
}

TEST_CASE("a scalar converts if its value fits") {
  Binder call("params = ['i32 i', 'u64 u', 'f32 f']\ngrid = 1");
  CHECK(call(2.0, 3, 0.5)["i"] == 2);
  CHECK(call.scalar<float>(2) == 0.5F);
  CHECK(call(0, ~0ULL, 0)["u"] == -1);  // All its bits, since no expression reads it.
  CHECK_REFUSED(call(2.5, 0, 0), bad_argument, "p.k: i = 2.5, which doesn't fit in i32");
  CHECK_REFUSED(call(0, -1, 0), bad_argument, "u = -1, which doesn't fit in u64");
  CHECK_REFUSED(call(0, 0, 1e300), bad_argument, "f = 1e+300, which doesn't fit in f32");
}

TEST_CASE_FIXTURE(Saxpy, "a count too large for expressions is refused") {
  CHECK_REFUSED(call(2, x, y, out, ~0ULL), bad_argument, "n = 18446744073709551615", "too large");
}

TEST_CASE("vectors convert lane by lane, and structs match by size") {
  struct Pair {
    double weight;
    int index;
  };
  Binder call("params = ['f32x3 axis', 'bytes<16> pair']\ngrid = 1");
  call(std::array{1, 2, 3}, Pair{});
  CHECK(call.scalar<std::array<float, 3>>(0)[2] == 3);
  CHECK_REFUSED(call(std::array{1, 2}, Pair{}), bad_argument, "axis is a buffer of 2 i32", "f32x3");
  CHECK_REFUSED(call(std::array{1, 2, 3}, 1.0), bad_argument, "pair is the f64 1", "bytes<16>");
}

TEST_CASE_FIXTURE(Saxpy, "a buffer's type must match, and a const one can't be written") {
  std::vector<double> doubles(3);
  CHECK_REFUSED(call(2, doubles, y, out), bad_argument, "p.k: x holds f64, but must hold f32");
  CHECK_REFUSED(call(2, x, y, std::as_const(out)), bad_argument, "out is read-only");
  CHECK_REFUSED(call(2, x, y, Floats(3)), bad_argument, "out is read-only", "temporary");
  CHECK(call(2, Floats(3), std::as_const(y), std::span(out))["n"] == 3);
}

TEST_CASE("char matches both i8 and u8") {
  Binder call("params = ['in i8 a[n]', 'in u8 b[n]', 'u8 c']\ngrid = 1");
  CHECK(call(std::string("abc"), std::string("def"), '\xff')["c"] == 255);
  CHECK(call["n"] == 3);
}

TEST_CASE("the buffers' types choose the overload") {
  Binder call(
      "params = ['T a', 'in T x[n]', 'out T y[n]']\ntypes = { T = ['f32', 'f64'] }\ngrid = 1");
  Floats floats(2);
  std::vector<double> doubles(2);
  std::vector<int> ints(2);
  CHECK(call(1.0, Floats(2), floats).call().variant->symbol == "k<f32>");
  CHECK(call(1.0F, std::vector<double>(2), doubles).call().variant->symbol == "k<f64>");
  CHECK_REFUSED(call(1, floats, doubles), bad_argument, "x holds f32 and y holds f64");
  CHECK_REFUSED(call(1, ints, ints), bad_argument, "x holds i32", "T = f32 or T = f64");
}

TEST_CASE_FIXTURE(Saxpy, "a written buffer may not overlap another, except exactly and in place") {
  Floats all(4);
  const std::span first = std::span(all).first(3);
  const std::span last = std::span(all).last(3);
  CHECK(call(2, first, last, out)["n"] == 3);
  CHECK_REFUSED(call(2, x, y, y), bad_argument, "out is written", "as y", "not in_place");

  Binder in_place("params = ['in f32 x[n]', 'out f32 y[n]']\ngrid = 1\nin_place = true");
  CHECK(in_place(x, x)["n"] == 3);
  CHECK(in_place(first, last, arg("n", 1))["n"] == 1);
  CHECK_REFUSED(in_place(first, last), bad_argument, "y is written, but overlaps x", "4 apart");

  Binder zeroed("params = ['in f32 x[n]', 'out zeroed f32 y[n]']\ngrid = 1\nin_place = true");
  CHECK_REFUSED(zeroed(x, x), bad_argument, "zeroing would destroy");

  Binder any("params = ['in f32 x[n]', 'out f32 y[n]']\ngrid = 1\nmay_overlap = true");
  CHECK(any(first, last)["n"] == 3);
}

TEST_CASE("two columns of one matrix don't overlap") {
  Binder call("params = ['in f32 x[r : p, c]', 'out f32 y[r : p, c]']\ngrid = 1");
  Floats matrix(12);
  const auto columns = [&](int first) {
    return view(std::span(matrix).subspan(first), {3, 2}, {4, 1});
  };
  CHECK(call(columns(0), columns(2))["p"] == 4);
  CHECK_REFUSED(call(columns(0), columns(1)), bad_argument, "y is written, but overlaps x");
}

}  // namespace
}  // namespace kerndock::test
