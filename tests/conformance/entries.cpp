// Every way that a manifest can reach a function: kernels, globals and host functions.

#include <array>
#include <bit>
#include <complex>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

struct WithAnswers : OnDevice {
  template <class... Inputs>
  int answer(const char* kernel, const Inputs&... inputs) {
    Ints out(1);
    runtime.dispatch(kernel, inputs..., arg("out", out));
    return out[0];
  }

  /// Passes a value by value, and checks that its bytes come back.
  template <class T>
  void check_echo(T value) {
    std::array<T, 1> out{};
    runtime.dispatch("echo", value, out);
    using Bytes = std::array<unsigned char, sizeof(T)>;
    const bool same = std::bit_cast<Bytes>(out) == std::bit_cast<Bytes>(value);
    CHECK_MESSAGE(same, to_string(type_of<T>));
  }
};

TEST_CASE_FIXTURE(WithAnswers,
                  "C, static, namespaced, mangled and template kernels are all reached") {
  CHECK(answer("plain_c") == 1);
  CHECK(answer("file_local") == 2);
  CHECK(answer("unnamed") == 3);
  CHECK(answer("nested") == 4);
  CHECK(answer("mangled") == 4);
  CHECK(answer("instance") == 42);
}

TEST_CASE_FIXTURE(WithAnswers, "of overloads, the one that fits the schema is taken") {
  CHECK(answer("pick", Floats(1)) == 32);
  CHECK(answer("pick", std::vector<double>(1)) == 64);
  CHECK(answer("spelled", Floats(1)) == 32);
  CHECK(answer("pick_long", std::vector<std::uint64_t>(1)) == 65);
  CHECK(answer("pick_mixed", std::vector<short>(1), std::vector<short>(1)) == 16);
}

TEST_CASE_FIXTURE(WithAnswers, "void* takes any buffer, and an enumeration is its integer") {
  CHECK(answer("untyped", std::vector{8.0}, 1) == 9);
}

TEST_CASE_FIXTURE(WithAnswers, "include folders and defines reach the compiler") {
  CHECK(answer("configured") == 114);
}

TEST_CASE_FIXTURE(WithAnswers,
                  "a whole program's kernels run, with its own names, and its host code doesn't") {
  CHECK(answer("in_program") == 40);
  CHECK(answer("twin") == 20);
  CHECK(answer("file_local") == 2);
}

TEST_CASE_FIXTURE(WithAnswers, "the first variant that holds is the one that runs") {
  CHECK(answer("sized", 32) == 32);
  CHECK(answer("sized", 33) == 1024);
  CHECK_REFUSED(answer("sized", 2000), bad_argument,
                "sdk.sized: none of its variants is for this call");
}

TEST_CASE_FIXTURE(WithAnswers, "every type goes in by value and comes out of a buffer") {
  check_echo(true);
  check_echo<std::int8_t>(-8);
  check_echo<std::int16_t>(-1600);
  check_echo<std::int32_t>(-320000);
  check_echo<std::int64_t>(-(1LL << 60));
  check_echo<std::uint8_t>(200);
  check_echo<std::uint16_t>(60000);
  check_echo<std::uint32_t>(4000000000);
  check_echo<std::uint64_t>(~0ULL);
  check_echo(Half(1.5));
  check_echo(BFloat16(-3));
  check_echo(0.1F);
  check_echo(0.1);
  check_echo(std::complex(1.0F, -2.0F));
  check_echo(std::complex(0.1, 0.2));
  check_echo(std::array<std::uint8_t, 3>{1, 2, 3});
  check_echo(std::array{Half(1), Half(2)});
  check_echo(std::array<std::int64_t, 2>{-1, 1LL << 40});
  check_echo(std::array{1.0F, 2.0F, 3.0F, 4.0F});
}

TEST_CASE_FIXTURE(OnDevice, "1.5 converts to an f16 by value") {
  std::vector<Half> out(1);
  runtime.dispatch("echo", 1.5, out);
  CHECK(out[0].bits == 0x3e00);
}

TEST_CASE_FIXTURE(OnDevice,
                  "globals are set and read in stream order, and each runtime has its own") {
  const Buffer<float> x = stream.upload(Floats{1, 2, 3});
  stream.dispatch("weigh", x);
  stream.set_global("sdk.weights", Floats{10, 20, 30});
  stream.dispatch("weigh", x);
  stream.set_global("weights", std::array{1.0F, 1.0F, 2.0F});
  stream.dispatch("weigh", x);
  CHECK(stream.download(x) == Floats{10, 40, 180});

  stream.set_global("calls", 5U);
  stream.dispatch("count_call");
  CHECK(stream.get_global<unsigned>("calls") == std::vector{6U});
  CHECK(OnDevice().stream.get_global<float>("weights") == Floats{1, 1, 1});

  CHECK_REFUSED(stream.set_global("weights", Floats(2)), bad_argument, "sdk.weights", "2 f32",
                "3 f32");
  CHECK_REFUSED(stream.get_global<int>("weights"), bad_argument, "3 i32", "3 f32");
  CHECK_REFUSED(stream.get_global<float>("wieghts"), not_found, "did you mean weights?");
}

TEST_CASE_FIXTURE(OnDevice, "a host function dispatches several kernels as one operation") {
  Floats out(100);
  runtime.dispatch("add_twice", counting<float>(100), 2, out);
  CHECK(out == counting<float>(100, 4));
  const Buffer<float> result = stream.allocate<float>(100);
  stream.dispatch("add_twice", stream.upload(out), 1, result);
  CHECK(runtime.stream().download(result) == counting<float>(100, 6));
  CHECK_REFUSED(runtime.dispatch("add_twice", Floats(3), 2, out), bad_argument, "n = 3 (from x)");
}

TEST_CASE_FIXTURE(OnDevice, "a host function passes on strided, shaped and optional buffers") {
  const Buffer<float> x = stream.upload(Floats{1, 2, 3, 4, 5, 6}).reshape({2, 3});
  const Buffer<float> out = stream.allocate<float>({2, 2});
  stream.dispatch("transpose_part", x, Floats{10, 20}, out);
  CHECK(stream.download(out) == Floats{11, 24, 12, 25});
  stream.dispatch("transpose_part", x, nullptr, out);
  CHECK(stream.download(out) == Floats{1, 4, 2, 5});
}

TEST_CASE_FIXTURE(OnDevice, "a host function's null, vast and read-only buffers are refused") {
  Floats x(2);
  CHECK_REFUSED(stream.dispatch("pass_wrongly", x, 0), bad_argument, "x is null");
  CHECK_REFUSED(stream.dispatch("pass_wrongly", x, 1), bad_argument,
                "arguments[0]: device memory is a null pointer");
  CHECK_REFUSED(stream.dispatch("pass_wrongly", x, 2), bad_argument, "too many to address");
  CHECK_REFUSED(stream.dispatch("pass_wrongly", x, 3), bad_argument, "too many to address");
  CHECK_REFUSED(stream.dispatch("pass_wrongly", x, 4), bad_argument, "a negative extent");
  CHECK_REFUSED(stream.dispatch("pass_wrongly", x, 5), bad_argument, "out is read-only");
}

TEST_CASE_FIXTURE(OnDevice, "what a host function throws arrives as an error") {
  CHECK_REFUSED(stream.dispatch("misbehave", 0), kernel_failed, "sdk.misbehave: out of luck");
  CHECK_REFUSED(stream.dispatch("misbehave", 1), kernel_failed, "not a std::exception");
  CHECK_REFUSED(stream.dispatch("misbehave", 2), bad_argument,
                "sdk.misbehave: sdk.add_to: takes 3");
  CHECK_REFUSED(stream.dispatch("misbehave", 3), bad_argument, "nested more than 64 deep");
}

TEST_CASE_FIXTURE(OnDevice, "the hand-written C plugin of ABI version 1 loads and runs") {
  Ints out(5);
  runtime.dispatch("version1.count_from", 10, out);
  CHECK(out == counting<int>(5, 10));
}

}  // namespace
}  // namespace kerndock::test
