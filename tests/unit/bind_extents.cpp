#include "support/binder.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

using Floats = std::vector<float>;

Binder with_params(const std::string& params) {
  return Binder("grid = 1\nparams = [" + params + "]");
}

TEST_CASE("inferred extents must agree exactly") {
  Binder call = with_params("'in f32 x[n]', 'in f32 y[n]'");
  CHECK(std::string(error_of([&] { call(Floats(3), Floats(2)); }).what()) ==
        "p.k: y has 2 elements, but n = 3 (from x)");
  CHECK_REFUSED(call(Floats(3), Floats(4)), bad_argument, "y has 4 elements, but n = 3 (from x)");
}

TEST_CASE("a buffer may be longer than a given or computed outermost extent") {
  Binder call = with_params("'in f32 x[n]', 'in f32 edges[n + 1]', 'in f32 table[4]'");
  CHECK(call(Floats(9), Floats(9), Floats(9), arg("n", 2)).bytes("x") == 8);
  CHECK(call.bytes("edges") == 12);
  CHECK(call.bytes("table") == 16);
  CHECK_REFUSED(call(Floats(2), Floats(9), Floats(4), arg("n", 3)), bad_argument,
                "x has 2 elements, but n = 3");
  CHECK_REFUSED(call(Floats(3), Floats(3), Floats(4)), bad_argument,
                "edges has 3 elements, but n + 1 = 4, with n = 3 (from x)");
  CHECK_REFUSED(call(Floats(3), Floats(4), Floats(1)), bad_argument,
                "table has 1 element, but the schema says 4");
  CHECK_REFUSED(call(Floats(3), Floats(4), Floats(4), arg("n", -1)), bad_argument,
                "x can't have a negative extent: n = -1");
}

TEST_CASE("the inner extents of a shaped buffer match exactly") {
  Binder call = with_params("'in f32 a[m, k]', 'in f32 b[k, n]'");
  Floats data(12);
  CHECK(call(view(data, {3, 4}), view(data, {4, 3}))["n"] == 3);
  CHECK(call(view(data, {3, 4}), view(data, {4, 3}), arg("m", 2)).bytes("a") == 32);
  CHECK_REFUSED(call(view(data, {3, 4}), view(data, {6, 2})), bad_argument,
                "b has shape [6, 2], but k = 4 (from a)");
  CHECK_REFUSED(call(view(data, {3, 4}), view(data, {4, 3}), arg("n", 2)), bad_argument,
                "b has shape [4, 3], but n = 2");
}

TEST_CASE("extra leading dimensions fold") {
  Floats data(24);
  Binder matrix = with_params("'in f32 x[rows, cols]'");
  CHECK(matrix(view(data, {2, 3, 4}))["rows"] == 6);
  CHECK(matrix["cols"] == 4);
  CHECK(with_params("'in f32 x[n]'")(view(data, {2, 3, 4}))["n"] == 24);
  CHECK_REFUSED(with_params("'in f32 x[a, b, c]'")(view(data, {6, 4})), bad_argument,
                "x has shape [6, 4], but needs 3 dimensions");
}

TEST_CASE("a flat buffer binds to several extents when all but one are known") {
  Binder call = with_params("'in f32 x[rows, cols]'");
  CHECK(call(Floats(12), arg("rows", 4))["cols"] == 3);
  CHECK(call(Floats(12), arg("cols", 2))["rows"] == 6);
  CHECK(call(Floats(20), arg("rows", 2), arg("cols", 3)).bytes("x") == 24);
  CHECK_REFUSED(call(Floats(12)), bad_argument, "can't be inferred", "give it by name");
  CHECK_REFUSED(call(Floats(12), arg("cols", 5)), bad_argument,
                "x has 12 elements, which is not a multiple of 5: cols = 5");
  CHECK_REFUSED(call(Floats(5), arg("rows", 2), arg("cols", 3)), bad_argument,
                "x has 5 elements, but needs 6: rows = 2 and cols = 3");
}

TEST_CASE("one buffer's extent unlocks another's, in any order") {
  Binder call = with_params("'in f32 c[m, n]', 'in f32 a[m, k]', 'in f32 bias[k]'");
  CHECK(call(Floats(10), Floats(6), Floats(3))["n"] == 5);
  Binder computed = with_params("'in f32 x[rows, width]', 'i32 half', 'i32 width = 2 * half'");
  CHECK(computed(Floats(12), 2)["rows"] == 3);
}

TEST_CASE("empty buffers bind") {
  Binder call = with_params("'in f32 x[rows, cols]'");
  CHECK(call(Floats(), arg("cols", 3))["rows"] == 0);
  CHECK(call(Floats(), arg("cols", 0))["rows"] == 0);
  CHECK(call(view(Floats(), {0, 5}))["cols"] == 5);
  CHECK(call(Floats()).bytes("x") == 0);
  CHECK_REFUSED(call(Floats(3), arg("cols", 0)), bad_argument, "x has 3 elements, but needs 0");
}

TEST_CASE("f32 data binds to f32x3 in threes") {
  Binder list = with_params("'in f32x3 x[n]'");
  Floats data(24);
  CHECK(list(data)["n"] == 8);
  CHECK(list(view(data, {8, 3}))["n"] == 8);
  CHECK(list(std::vector<std::array<float, 3>>(5))["n"] == 5);
  CHECK_REFUSED(list(Floats(7)), bad_argument, "x has 7 elements of f32", "whole number of f32x3");
  Binder image = with_params("'in f32x3 x[rows, cols]'");
  CHECK(image(view(data, {2, 4, 3}))["cols"] == 4);
  CHECK(image(view(data, {4, 6}))["cols"] == 2);
  CHECK_REFUSED(image(view(data, {6, 4})), bad_argument, "multiple of 3");
}

TEST_CASE("a column of a matrix is refused where the schema has no stride") {
  Floats matrix(12);
  const auto column = view(matrix, {3}, {4});
  CHECK_REFUSED(with_params("'in f32 x[n]'")(column), bad_argument, "x is not contiguous", "[4]");
  CHECK_REFUSED(with_params("'in f32 x[*]'")(column), bad_argument, "x is not contiguous");
  CHECK_REFUSED(with_params("'in f32 x[r : p, c]'")(view(matrix, {4, 3}, {1, 4})), bad_argument,
                "x is not contiguous");
  Binder strided = with_params("'in f32 x[n : step]'");
  CHECK(strided(column)["step"] == 4);
  CHECK(strided.bytes("x") == 36);
  CHECK(strided(view(matrix, {3, 1}, {4, 1}))["step"] == 4);
  CHECK(strided(matrix)["step"] == 1);
  CHECK(strided(matrix, arg("step", 5))["n"] == 3);
}

TEST_CASE("a stride is inferred from a view, or given for a flat buffer") {
  Binder call = with_params("'inout f32 x[rows : pitch, cols]'");
  Floats data(15);
  CHECK(call(view(data, {3, 2}, {5, 1}))["pitch"] == 5);
  CHECK(call.bytes("x") == 48);
  CHECK(call(view(data, {3, 5}))["pitch"] == 5);
  CHECK(call(view(data, {1, 5}, {0, 1}))["pitch"] == 5);
  CHECK(call(data, arg("cols", 5))["pitch"] == 5);
  CHECK(call(data, arg("cols", 2), arg("pitch", 5))["rows"] == 3);
  CHECK_REFUSED(call(data, arg("rows", 3), arg("cols", 2)), bad_argument,
                "pitch can't be inferred");
  CHECK_REFUSED(call(data, arg("rows", 4), arg("cols", 2), arg("pitch", 5)), bad_argument,
                "x has 15 elements, but needs 17");
  CHECK_REFUSED(call(view(data, {3, 2}, {5, 1}), arg("pitch", 4)), bad_argument,
                "x has strides [5, 1], but pitch = 4");
  CHECK_REFUSED(call(data, arg("rows", 3), arg("cols", 4), arg("pitch", 2)), bad_argument,
                "x is written, but overlaps itself");
}

TEST_CASE("a null buffer says nothing about its extents") {
  Binder call = with_params("'in f32 x[n]', 'in optional f32 weights[m]'");
  CHECK(call(Floats(3), nullptr).bytes("weights") == 0);
  Binder needed = with_params("'in optional f32 x[n]', 'i32 n'");
  CHECK(needed(nullptr, 4)["n"] == 4);
  CHECK_REFUSED(needed(nullptr), bad_argument, "n can't be inferred");
}

TEST_CASE("an inferred count must fit its parameter") {
  const float first = 0;
  const std::span<const float> huge(&first, (std::size_t{1} << 31) + 5);  // It is never read.
  CHECK(with_params("'in f32 x[n]', 'u64 n'")(huge)["n"] == 2147483653);
  CHECK_REFUSED(with_params("'in f32 x[n]', 'i32 n'")(huge), bad_argument,
                "n = 2147483653 (from x), which doesn't fit in i32");
}

TEST_CASE("extents whose product overflows are refused") {
  CHECK_REFUSED(
      with_params("'in f32 x[a, b]'")(Floats(1), arg("a", 1LL << 32), arg("b", 1LL << 32)),
      bad_argument, "x is too large to address");
}

}  // namespace
}  // namespace kerndock::test
