// Asking for the shapes of a call's outputs.

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice, "a type and a shape are enough to learn an output's") {
  const auto outputs = stream.outputs("blas.transpose", placeholder<double>({3, 1L << 40}));
  REQUIRE(outputs.size() == 1);
  CHECK(outputs[0].name == "out");
  CHECK(outputs[0].type == type_of<double>);
  CHECK((outputs[0].shape == Shape{1L << 40, 3}));
  CHECK((outputs[0].strides == Shape{3, 1}));
  CHECK(!outputs[0].is_inout);

  const auto product = stream.outputs(runtime.kernel("blas.matmul"), placeholder<float>({2, 3}),
                                      arg("b", placeholder(type_of<float>, {3, 5})));
  CHECK((product.at(0).shape == Shape{2, 5}));
  CHECK(runtime.memory().allocations == 0);
}

TEST_CASE_FIXTURE(OnDevice, "an output that is given has the schema's shape, and isn't written") {
  const Floats x{1, 2, 3, 4, 5, 6};
  Floats out(6);
  CHECK((stream.outputs("blas.transpose", x, out, arg("rows", 2)).at(0).shape == Shape{3, 2}));
  CHECK(out == Floats(6));
  CHECK(stream.outputs("probe.first_four", placeholder<float>(4), out).at(0).shape == Shape{6});

  const auto counted = stream.outputs("probe.count_launches", placeholder<int>(1), x);
  REQUIRE(counted.size() == 1);
  CHECK(counted[0].is_inout);
}

TEST_CASE_FIXTURE(OnDevice, "outputs have the call's strides, and omit scratch and what is null") {
  const auto marks =
      stream.outputs("probe.mark_diagonal", arg("rows", 2), arg("cols", 3), arg("pitch", 8));
  CHECK((marks.at(0).shape == Shape{2, 3}));
  CHECK((marks.at(0).strides == Shape{8, 1}));

  const Placeholder x = placeholder<float>({4, 3});
  CHECK(stream.outputs("probe.row_sums", x).at(1).name == "means");
  CHECK(stream.outputs("probe.row_sums", x, arg("means", nullptr)).size() == 1);
  CHECK(stream.outputs("probe.through_scratch", placeholder<int>(5)).size() == 1);
  CHECK(stream.outputs("probe.places", Launch{.grid = {3}, .block = {4}}).at(0).shape == Shape{12});
}

TEST_CASE_FIXTURE(OnDevice, "a placeholder is checked as a buffer is, and never dispatched") {
  const Placeholder three = placeholder<float>(3);
  CHECK_REFUSED(stream.outputs("saxpy", 2, three, placeholder<float>(2)), bad_argument,
                "y has 2 elements");
  CHECK_REFUSED(stream.outputs("saxpy", 2, three, placeholder<int>(3)), bad_argument,
                "y holds i32");
  CHECK_REFUSED(stream.outputs("probe.pointer_then_int4", arg("v", placeholder<int>(4))),
                bad_argument, "must be a value of type i32x4");
  Floats out(3);
  CHECK_REFUSED(stream.dispatch("saxpy", 2, three, three, out), bad_argument, "x is a placeholder");
}

}  // namespace
}  // namespace kerndock::test
