// Calls through the header that `kerndock header` writes for plugin.toml.

#include <fstream>
#include <sstream>

#include "conformance/suite.hpp"
#include "stored/0.6/kept.hpp"

// A program's own macros, which the header must neither trip on nor lose.
#define N 1024
#define None 0L
#include "typed_test.hpp"
static_assert(N == 1024);
#undef N

namespace kerndock::test {
namespace {

struct Foreign {
  float* data;
};

}  // namespace
}  // namespace kerndock::test

template <>
struct kerndock::ArrayTraits<kerndock::test::Foreign> {
  static ArrayView view(const test::Foreign& array) {
    return {type_of<float>, array.data, Layout(Shape{1, 2})};
  }
};

namespace kerndock::test {
namespace {

using typed_test::Plugin;
namespace pick = typed_test::delete_;

#define CAN_CALL(kernel)                                                  \
  template <class... Args>                                                \
  concept can_##kernel = requires(const Plugin& plugin, Stream& stream) { \
    plugin.kernel(stream, std::declval<Args>()...);                       \
  }
CAN_CALL(exposure);
CAN_CALL(shift);
CAN_CALL(forms);
CAN_CALL(count);
CAN_CALL(delete_);

using F = Buffer<float>;
using I = Buffer<int>;
using D = Buffer<double>;
using Null = std::nullptr_t;

// The count.
static_assert(can_exposure<F, F> && can_exposure<F, F, float> &&
              can_exposure<F, F, float, int, int>);
static_assert(!can_exposure<F> && !can_exposure<F, F, F> && !can_exposure<F, F, float, int>);
static_assert(!can_exposure<F, F, float, int, int, int>);
static_assert(can_count<I> && !can_count<I, I>);
// Types.
static_assert(!can_exposure<D, F> && !can_exposure<F, I> && !can_exposure<Ints&, F>);
static_assert(!can_exposure<HostView<double>, F> && !can_exposure<float, F>);
static_assert(!can_exposure<float*, F> && !can_exposure<std::vector<std::string>&, F>);
static_assert(!can_exposure<Null, F> && !can_exposure<F, F, const char*>);
static_assert(can_exposure<F, F, double> && can_exposure<F, F, int> && !can_exposure<F, F, bool>);
// What can't be written.
static_assert(can_exposure<Buffer<const float>, const F&> && !can_exposure<F, Buffer<const float>>);
static_assert(can_exposure<Floats, Floats&> && !can_exposure<F, const Floats&>);
static_assert(can_exposure<F, std::span<float>> && !can_exposure<F, std::span<const float>>);
static_assert(can_exposure<F, PinnedBuffer<float>> && !can_exposure<F, Floats>);
static_assert(!can_exposure<F, HostView<const float>>);
// Overloads.
static_assert(can_shift<I, I, int> && can_shift<D, Null, int> && can_shift<D, D, double>);
static_assert(!can_shift<F, F, float> && !can_shift<I, D, int> && !can_shift<I, I, double>);
static_assert(!can_shift<Buffer<const int>, I, int> && !can_shift<Null, I, int>);
// Vectors, structs and choices.
struct Pair {
  double real;
  int whole;
};
template <class Steps, class Struct, class Flag = bool>
concept can_give = can_forms<F, F, Null, Steps, Half, Float8E4M3, Struct, int, Flag>;
static_assert(can_give<std::array<int, 3>, Pair> && !can_give<std::array<int, 3>, Pair, int>);
static_assert(!can_give<std::array<int, 2>, Pair> && !can_give<std::array<float, 3>, Pair>);
static_assert(!can_give<std::array<int, 3>, double> &&
              !can_give<std::array<int, 3>, std::span<int>>);
static_assert(can_delete_<I, pick::class_> && can_delete_<I, int> && !can_delete_<I, pick::N>);

template <class Some>
concept HasHelper = requires(const Some& plugin, Stream& stream) {
  plugin.helper(stream);
};
static_assert(!HasHelper<Plugin>);

Config typed_config() {
  Config config = Config::from_environment();
  config.plugin_paths = {KERNDOCK_TYPED_PLUGIN};
  return config;
}

struct Typed {
  Runtime runtime{typed_config()};
  Stream stream = runtime.stream();
  Plugin plugin{runtime};

  /// Offers the plugin again, with pieces of its manifest replaced.
  void offer_with(std::initializer_list<std::pair<std::string, std::string>> changes) const {
    const auto text_of = [](const std::string& name) {
      std::ostringstream bytes;
      bytes << std::ifstream(KERNDOCK_SOURCE_FOLDER "/tests/typed/" + name).rdbuf();
      return bytes.str();
    };
    std::string manifest = text_of("plugin.toml");
    for (const auto& [before, after] : changes) {
      manifest.replace(manifest.find(before), before.size(), after);
    }
    runtime.add_source(manifest,
                       {{"kernels.cu", text_of("kernels.cu")},
                        {"later.cu",
                         "__global__ void later(float bias, float* out, const float* image, "
                         "float gain, int rows, int cols) { *out = gain * *image + bias; }"}});
  }
};

TEST_CASE_FIXTURE(Typed, "defaults and extents are left out, or given by position or by name") {
  const F image = stream.upload(Floats{2, 4}).reshape({1, 2});
  const F out = stream.allocate<float>({1, 2});
  plugin.exposure(stream, image, out);
  CHECK(stream.download(out) == Floats{103, 106});
  plugin.exposure(stream, image, out, 2.0F);
  CHECK(stream.download(out) == Floats{104, 108});

  Floats flat(2);
  plugin.exposure(stream, Floats{2, 4}, flat, 3, 2, 1);
  CHECK(flat == Floats{206, 212});
  const typed_test::exposure::Options kept{.gain = 4.0, .cols = 1};
  plugin.exposure(stream, Floats{2, 4}, flat, kept);
  CHECK(flat == Floats{208, 216});
  plugin.exposure(stream, image, view(flat, {1, 2}), {.gain = 0});
  CHECK(flat == Floats{100, 100});
  plugin.exposure(stream, AnyBuffer(image), Foreign{flat.data()});
  CHECK(flat == Floats{103, 106});
}

TEST_CASE_FIXTURE(Typed, "what the compiler can't know is refused by the call") {
  const F out = stream.allocate<float>({1, 1});
  const F image = stream.allocate<float>({1, 1});
  CHECK_REFUSED(plugin.exposure(stream, image, out, 9), bad_argument, "gain", "at most 8");
  CHECK_REFUSED(plugin.exposure(stream, stream.allocate(type_of<int>, {1, 1}), out), bad_argument,
                "image");
  CHECK_REFUSED(plugin.exposure(stream, image, out, 1, {.gain = 2}), bad_argument, "twice");
  Ints one(1);
  CHECK_REFUSED(plugin.delete_(stream, one, std::int64_t{1} << 32 | 1), bad_argument, "fit");
}

TEST_CASE_FIXTURE(Typed, "the buffers or a named type choose the overload") {
  Ints whole{1, 2};
  plugin.shift(stream, whole, Ints{10, 20}, 5);
  CHECK(whole == Ints{16, 27});
  plugin.shift(stream, whole, nullptr, 5, {.n = 1});
  CHECK(whole == Ints{21, 27});
  const D real = stream.upload(std::vector{1.0});
  plugin.shift(stream, real, nullptr, 0.5);
  CHECK(stream.download(real) == std::vector{1.5});
  Ints out(1);
  plugin.width(stream, out, {.T = type_of<double>, .launch = {.grid = 3}});
  CHECK(out[0] == 24);
  plugin.width(stream, out, {.extra = 0.5, .launch = {.grid = 1}});
  CHECK(out[0] == 9);
}

TEST_CASE_FIXTURE(Typed, "vectors, narrow floats and structs reach the kernel") {
  Floats out(1);
  const std::vector<std::uint8_t> raw{2};
  // The code of 1 as an f8e4m3 is 56.
  plugin.forms(stream, out, Floats{0, 1000}, raw, {0, 0, 4}, 0.5, 1, Pair{0, 200}, 16, true);
  CHECK(out[0] == 1000 + 2 + 4 + 0.5F + 56 + 200 + 16 + 1);
  plugin.forms(stream, out, Floats{0, 0}, nullptr, Half(2), Float8E4M3(0), Pair{}, 0, false,
               {.steps = {0, 0, 7}});
  CHECK(out[0] == 9);
}

TEST_CASE_FIXTURE(Typed, "names that C++ can't use are changed, and no others") {
  Ints out(1);
  plugin.delete_(stream, out, pick::class_::new_);
  CHECK(out[0] == 102);
  plugin.delete_(stream, out, pick::class_::_8_bit, pick::N::small, pick::errno_::half);
  CHECK(out[0] == 1013);
  plugin.delete_(stream, out, pick::class_::a_b, {.N = 10});
  CHECK(out[0] == 14);
  plugin.instance(stream);
  CHECK(plugin.kernel("delete").name() == "typed-test.delete");
  CHECK_REFUSED(plugin.kernel("helper"), not_found, "helper");
}

TEST_CASE_FIXTURE(Typed, "an instance has state of its own, and a plugin shares that of the name") {
  const Plugin own = plugin.instance();
  Ints out(1);
  stream.dispatch("typed-test.count", out);
  plugin.count(stream, out);
  CHECK(out[0] == 2);
  own.count(stream, out);
  CHECK(out[0] == 1);
  const I recorded = stream.allocate<int>(1);
  stream.replay(stream.record([&] { Plugin(own).count(stream, recorded); }));
  CHECK(stream.download(recorded) == Ints{2});
}

TEST_CASE_FIXTURE(Typed, "a plugin that no longer fits is refused by the constructor") {
  const std::vector<std::array<std::string, 3>> changes{
      {"in f32 image", "in f64 image", "`in f32 image[rows,cols]`"},
      {"in f32 image", "inout f32 image", "`in f32 image[rows,cols]`"},
      {"out[rows, cols]", "out[cols, rows]", "`out f32 out[rows,cols]`"},
      {"\"f32 gain\"", "\"f32 gain\", \"f32 bias\"", "bias is new"},
      {"default = 1.5, ", "", "`gain has a default`"},
      {"optional T more", "T more", "`more is optional`"},
      {"[\"i32\", \"f64\"]", "[\"i32\"]", "`T = f64`"},
      {"new = 1", "new = 6", "`class.new = 1`"}};
  for (const auto& change : changes) {
    offer_with({{change[0], change[1]}});
    CHECK_REFUSED(Plugin(runtime), bad_plugin, "typed-test.", change[2]);
  }
  offer_with({{"kernels.count]", "kernels.tally]\nentry = 'count'"}});
  CHECK_REFUSED(Plugin(runtime), not_found, "typed-test.count");
}

TEST_CASE_FIXTURE(Typed,
                  "one that gained kernels, types, choices or defaulted scalars still fits") {
  offer_with({{"source = \"kernels.cu\"", "source = 'later.cu'\nentry = 'later'\nblock = 1"},
              {R"("in f32 image[rows, cols]", "out f32 out[rows, cols]")",
               "'f32 bias', 'out f32 out[rows,cols]', 'in f32 image[rows,cols]'"},
              {"args.gain", "args.bias.default = 10\nargs.gain"},
              {"\"f64\"]", "'f64', 'f32']"},
              {"new = 1", "newer = 9, new = 1"},
              {"private = true", ""}});
  Floats out(1);
  Plugin(runtime).exposure(stream, Floats{3}, out, 2, 1, 1);
  CHECK(out[0] == 16);
}

#ifdef __x86_64__
TEST_CASE("a header that 0.6 wrote still compiles, and fits its plugin") {
  kerndock::Config config = kerndock::Config::from_environment();
  config.plugin_paths = {KERNDOCK_SOURCE_FOLDER "/tests/stored/0.6/kept.so"};
  const kerndock::Runtime runtime(config);
  kerndock::Stream stream = runtime.stream();
  const std::vector<float> x{1, 2};
  std::vector<float> out(2);
  kept::Plugin(runtime).chain(stream, x, out, {.gain = 1});
  CHECK(out == std::vector<float>{-2.5, -5});
}
#endif

}  // namespace
}  // namespace kerndock::test
