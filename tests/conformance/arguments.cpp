#include <array>
#include <span>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

struct Int4 {
  int x, y, z, w;
};
struct Float3 {
  float x, y, z;
};
struct alignas(16) Settings {
  char letter;
  double weight;
  short small;
};

TEST_CASE_FIXTURE(OnDevice, "parameters are laid out as the device expects") {
  Floats four(4);
  runtime.dispatch("pointer_then_int4", four, Int4{1, -2, 3, -4});
  CHECK(four == Floats{1, -2, 3, -4});

  std::vector<double> out(6);
  runtime.dispatch("char_then_double", 'A', 0.1, Float3{1, 2, 3}, true, out);
  CHECK(out == std::vector<double>{65, 0.1, 1, 2, 3, 1});
  runtime.dispatch("by_struct", 200, Settings{'B', 2.5, -7}, out);
  CHECK(out == std::vector<double>{200, 66, 2.5, -7, 3, 1});
}

TEST_CASE_FIXTURE(OnDevice, "scalars are converted by value") {
  std::vector<double> out(6);
  runtime.dispatch("char_then_double", 3.0, 2, std::array{4.0, 5.0, 6.0}, 0, out);
  CHECK(out == std::vector<double>{3, 2, 4, 5, 6, 0});
}

TEST_CASE_FIXTURE(OnDevice, "a wrong call launches nothing, and the runtime goes on") {
  const Buffer<int> count = stream.upload(Ints{0});
  const Buffer<float> x = stream.allocate<float>({4, 4});
  const char* kernel = "probe.count_launches";
  CHECK_REFUSED(stream.dispatch(kernel, count), bad_argument, kernel, "x is missing");
  CHECK_REFUSED(stream.dispatch(kernel, x, count), bad_argument, kernel, "count holds f32");
  CHECK_REFUSED(stream.dispatch(kernel, count, x.as<double>()), bad_argument, "x holds f64", "f32");
  CHECK_REFUSED(stream.dispatch(kernel, count, x, 17), bad_argument,
                "x has 16 elements, but n = 17");
  CHECK_REFUSED(stream.dispatch(kernel, count, x, 2.5), bad_argument, "n = 2.5");
  CHECK_REFUSED(stream.dispatch(kernel, count, x, 13), bad_argument, "requires n != 13");
  CHECK_REFUSED(stream.dispatch(kernel, Buffer<const int>(count), x), bad_argument, "read-only");
  CHECK_REFUSED(stream.dispatch(kernel, count, x.strided({4}, {4})), bad_argument,
                "not contiguous");
  CHECK_REFUSED(stream.dispatch(kernel, count, count.as<float>()), bad_argument,
                "count is written");
  CHECK_REFUSED(stream.dispatch(kernel, Launch{.block = {2048}}, count, x), bad_launch, kernel,
                "block.x = 2048, but the limit is 1024");
  CHECK(stream.download(count) == Ints{0});
  stream.dispatch(kernel, count, x);
  CHECK(stream.download(count) == Ints{1});
}

TEST_CASE_FIXTURE(OnDevice, "empty buffers succeed, and launch nothing") {
  Ints count{5};
  runtime.dispatch("count_launches", count, Floats{});
  runtime.dispatch("count_launches", count, Buffer<float>{});
  runtime.dispatch("count_launches", count, stream.allocate<float>(0));
  CHECK(count == Ints{5});
}

TEST_CASE_FIXTURE(OnDevice, "what lies beyond a given extent is left as it was") {
  Floats out(4, -1);
  runtime.dispatch("saxpy", 1, Floats{1, 2, 3}, Floats{1, 2}, out, 2);
  CHECK(out == Floats{2, 4, -1, -1});
  runtime.dispatch("first_four", Floats{1, 2, 3, 4}, out);
  CHECK(out == Floats{10, 4, -1, -1});
}

TEST_CASE_FIXTURE(OnDevice, "shapes, strides and null reach the kernel") {
  const Floats matrix = counting<float>(12);
  Floats sums(3);
  Floats means(3);
  runtime.dispatch("row_sums", view(matrix, {3, 4}), sums, means);
  CHECK(sums == Floats{6, 22, 38});
  CHECK(means == Floats{1.5, 5.5, 9.5});
  runtime.dispatch("row_sums", view(matrix, {3, 2}, {4, 1}), sums, nullptr);
  CHECK(sums == Floats{1, 9, 17});
  runtime.dispatch("row_sums", stream.upload(matrix).slice(1, 11).strided({3, 3}, {4, 1}), sums,
                   nullptr);
  CHECK(sums == Floats{6, 18, 30});
  runtime.dispatch("row_sums", stream.upload(matrix), sums, nullptr, arg("cols", 4));
  CHECK(sums == Floats{6, 22, 38});
}

TEST_CASE_FIXTURE(OnDevice, "zeroed clears the rows and not the gaps, even with no launch") {
  const Floats expected{1, 0, 7, 0, 1, 7, 7};
  Floats host(7, 7);
  const Buffer<float> device = stream.upload(host);
  runtime.dispatch("mark_diagonal", view(host, {2, 2}, {3, 1}));
  stream.dispatch("mark_diagonal", device.strided({2, 2}, {3, 1}));
  CHECK(host == expected);
  CHECK(stream.download(device) == expected);

  Floats total{7};
  runtime.dispatch("clear_only", total);
  CHECK(total == Floats{0});
}

TEST_CASE_FIXTURE(OnDevice, "the runtime supplies scratch and computed scalars") {
  Ints out(300);
  for (int round = 0; round < 2; ++round) {
    runtime.dispatch("through_scratch", counting<int>(300), out);
    CHECK(out == counting<int>(300, 2000));
  }
}

TEST_CASE_FIXTURE(OnDevice, "floats bind to float3 in threes") {
  Floats out(2);
  runtime.dispatch("lengths", stream.upload(Floats{3, 4, 0, 2, 3, 6}), out);
  CHECK(out == Floats{5, 7});
}

TEST_CASE_FIXTURE(OnDevice, "device memory must be aligned, and host memory needn't be") {
  const Floats x = counting<float>(8);
  Floats out(1);
  runtime.dispatch("first_four", std::span(x).subspan(1), out);
  CHECK(out == Floats{10});
  CHECK_REFUSED(stream.dispatch("first_four", stream.upload(x).slice(1, 4), out), bad_argument,
                "x must be aligned to 16 bytes, but its address is 4 past");

  std::vector<double> weights(1);
  const Buffer<Settings> items = stream.upload(std::vector<Settings>{{0, 1.5, 0}, {0, 2.5, 0}});
  stream.dispatch("struct_buffer", items.slice(1, 1), weights);
  CHECK(weights == std::vector{2.5});
  CHECK_REFUSED(stream.dispatch("struct_buffer", items.as<std::byte>().slice(8, 32), weights),
                bad_argument, "items must be aligned to 16 bytes");
}

TEST_CASE_FIXTURE(OnDevice, "host buffers that may overlap do overlap in the kernel") {
  Ints all(5, 10);
  runtime.dispatch("shift_left", std::span(all).first(4), std::span(all).last(4));
  CHECK(all == Ints{10, 11, 12, 13, 14});
}

TEST_CASE_FIXTURE(OnDevice, "every thread of every block runs once, and knows its place") {
  std::vector<unsigned> out(3 * 2 * 4 * 5 * 3 * 2);
  runtime.dispatch("places", Launch{.grid = {3, 2, 4}, .block = {5, 3, 2}}, out);
  std::vector<unsigned> expected;
  for (unsigned block = 0; block < 24; ++block) {
    for (unsigned thread = 0; thread < 30; ++thread) {
      expected.push_back((block / 6 * 100 + block / 3 % 2 * 10 + block % 3) * 1000 +
                         thread / 15 * 100 + thread / 5 % 3 * 10 + thread % 5);
    }
  }
  CHECK(out == expected);
}

TEST_CASE_FIXTURE(OnDevice, "a grid past the limits is refused with the axis, value and limit") {
  std::vector<unsigned> out(70000);
  CHECK_REFUSED(runtime.dispatch("places", Launch{.grid = {1, 1, 70000}, .block = {1}}, out),
                bad_launch, "probe.places: grid.z = 70000, but the limit is 65535");
  CHECK_REFUSED(runtime.dispatch("nothing", Launch{.grid = {1LL << 40, 1LL << 40, 2}}), bad_launch,
                "grid.x = 1099511627776, but the limit is 2147483647");
}

}  // namespace
}  // namespace kerndock::test
