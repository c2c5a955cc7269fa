// What a host needs to call kernels that it was not written for, as the command line does.

#include <algorithm>
#include <array>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

using Types = std::vector<std::pair<std::string, Type>>;

constexpr const char* probe_source = KERNDOCK_SOURCE_FOLDER "/tests/plugins/conformance/probe.cu";

template <class T>
Argument named(std::string_view name, const T& value) {
  return {
      .kind = Argument::Kind::scalar, .type = type_of<T>, .data = &value, .count = 1, .name = name};
}

template <class T>
Argument buffer_of(std::string_view name) {
  return {.kind = Argument::Kind::host, .type = type_of<T>, .name = name};
}

/// The item that is called `name`. The test fails if there is none.
template <class List>
const auto& called(const List& list, std::string_view name) {
  const auto found =
      std::find_if(list.begin(), list.end(), [&](const auto& item) { return item.name == name; });
  REQUIRE_MESSAGE(found != list.end(), std::string(name));
  return *found;
}

struct Sampling : OnDevice {
  SampleCall sample(std::string_view kernel, const std::vector<Argument>& arguments,
                    std::uint64_t seed = 1) {
    return stream.sample_call(runtime.kernel(kernel), {}, arguments, seed);
  }

  /// The elements of a flat `i32` or `f32` buffer, copied out by a kernel.
  template <class T>
  std::vector<T> contents(const SampleCall& call, std::string_view name) {
    Argument buffer = called(call.arguments, name);
    std::vector<T> values(buffer.count);
    buffer.name = {};
    const int rows = 1;
    const std::array arguments{buffer,
                               Argument::host(type_of<T>, values.data(), values.size(), true),
                               named("rows", rows)};
    stream.dispatch_list("blas.transpose", {}, arguments);
    return values;
  }
};

TEST_CASE_FIXTURE(OnDevice, "a kernel lists its overloads, and which parameters follow them") {
  const KernelInfo pick = runtime.kernel("sdk.pick").info();
  CHECK(pick.name == "sdk.pick");
  CHECK(pick.signature == "(in T x[1], out i32 out[1])");
  REQUIRE(pick.overloads.size() == 2);
  CHECK((pick.overloads[0].types == Types{{"T", type_of<float>}}));
  CHECK((pick.overloads[1].types == Types{{"T", type_of<double>}}));
  CHECK(pick.parameters[0].type_name == "T");
  CHECK(pick.parameters[1].type_name.empty());

  const std::vector<OverloadInfo> untyped = runtime.kernel("probe.places").overloads();
  REQUIRE(untyped.size() == 1);
  CHECK(untyped[0].types.empty());
  CHECK_REFUSED(Kernel().overloads(), bad_argument, "empty");
}

TEST_CASE_FIXTURE(OnDevice, "part of a call is enough to choose an overload") {
  const Kernel axpy = runtime.kernel("blas.axpy");  // T is f32, f64 or f16.
  const auto choose = [&](const std::vector<Argument>& known) {
    return axpy.choose_overload(known);
  };
  CHECK(choose({}) == 0);
  CHECK(choose({named("a", 2.0)}) == 1);
  CHECK(choose({named("a", 2.0), buffer_of<Half>("y")}) == 2);
  CHECK(choose({buffer_of<float>("x"), Argument::type_choice("T", type_of<double>)}) == 1);
  CHECK_REFUSED(choose({buffer_of<int>("x")}), bad_argument, "x holds i32");
  CHECK_REFUSED(choose({Argument::type_choice("T", type_of<int>)}), bad_argument,
                "T = i32 is not among its types");
  CHECK_REFUSED(choose({named("b", 2.0)}), bad_argument, "called 'b'");
}

TEST_CASE("plugins are listed with no device, as the deployment allows") {
  Config config = test_config();
  config.device = "cuda:999";
  config.deny = {"sdk.echo"};
  const std::vector<PluginInfo> plugins = Runtime::list_plugins(config);
  const PluginInfo& sdk = called(plugins, "sdk");
  CHECK(&sdk < &called(plugins, "blas"));
  CHECK(std::filesystem::exists(sdk.path));
  CHECK(called(plugins, "blas").version == "1.0.0");
  CHECK(called(sdk.kernels, "sdk.pick").parameters[0].spelling == "in T x[1]");
  CHECK(std::none_of(sdk.kernels.begin(), sdk.kernels.end(),
                     [](const KernelInfo& kernel) { return kernel.name == "sdk.echo"; }));
  CHECK(called(sdk.globals, "sdk.weights").count == 3);
}

TEST_CASE_FIXTURE(OnDevice, "a kernel of a file with no manifest is called with a drafted schema") {
  const Kernel kernel = runtime.add_file(probe_source, "pointer_then_int4");
  Floats out(4);
  stream.dispatch(kernel, Launch{.grid = {1}, .block = {1}}, out, std::array{1, -2, 3, 4});
  CHECK(out == Floats{1, -2, 3, 4});

  CHECK(Runtime::is_source_file("nowhere/kernels.ptx"));
  CHECK(!Runtime::is_source_file("blas.saxpy"));
  CHECK_REFUSED(runtime.add_file("notes.txt", "k"), bad_argument, "'notes.txt' is not a .cu");
  CHECK_MENTIONS(error_of([&] { runtime.add_file("gone.cu", "k"); }).what(), "gone.cu");
}

TEST_CASE_FIXTURE(Sampling,
                  "a sample call copies what is given, and makes up the rest by its seed") {
  const float a = 1;
  const Floats x{1, 2, 3};
  Argument given = Argument::host(type_of<float>, x.data(), x.size(), false);
  given.name = "x";
  const SampleCall call = sample("blas.saxpy", {named("a", a), given});
  CHECK(called(call.arguments, "x").kind == Argument::Kind::device);
  stream.dispatch_list("blas.saxpy", {}, call.arguments);
  const Floats y = contents<float>(call, "y");
  CHECK(std::all_of(y.begin(), y.end(), [](float v) { return v > -1 && v < 1 && v != 0; }));
  CHECK(contents<float>(call, "out") == Floats{1 + y[0], 2 + y[1], 3 + y[2]});

  CHECK(contents<float>(sample("blas.saxpy", {named("a", a), given}), "y") == y);
  CHECK(contents<float>(sample("blas.saxpy", {named("a", a), given}, 2), "y") != y);
  CHECK_REFUSED(sample("blas.saxpy", {named("a", a)}), bad_argument, "n can't be inferred");
}

TEST_CASE_FIXTURE(Sampling, "a sample call keeps device buffers, and has the schema's strides") {
  const Buffer<float> sums = stream.allocate<float>(2);
  Argument given = Argument::device(sums);
  given.name = "sums";
  const SampleCall call = sample("probe.row_sums", {given, named("cols", 3), named("pitch", 5)});
  CHECK(called(call.arguments, "sums").data == sums.data());
  CHECK((called(call.arguments, "x").layout->shape() == Shape{2, 3}));
  CHECK((called(call.arguments, "x").layout->strides() == Shape{5, 1}));
  CHECK(called(call.arguments, "means").count == 2);
}

TEST_CASE_FIXTURE(Sampling, "a sample call's values are within the manifest's hints") {
  const SampleCall call =
      sample("corpus.spmv_scalar", {named("rows", 20), named("cols", 7), named("nnz", 90)});
  const Ints starts = contents<int>(call, "row_start");
  REQUIRE(starts.size() == 21);
  CHECK(std::is_sorted(starts.begin(), starts.end()));
  CHECK(starts.front() == 0);
  CHECK(starts.back() == 90);
  const Ints columns = contents<int>(call, "col");
  CHECK(std::all_of(columns.begin(), columns.end(), [](int c) { return c >= 0 && c < 7; }));
}

TEST_CASE_FIXTURE(OnDevice, "a device says whether it is asynchronous, and whose memory it uses") {
  const DeviceReport own = runtime.describe_device();
  CHECK(own.name == runtime.device());
  CHECK(!own.model.empty());
  CHECK(own.asynchronous == (own.name != "cpu" || is_isolated()));
  CHECK(own.uses_host_memory == (own.name == "cpu"));
  CHECK(runtime.describe_device("cpu").uses_host_memory);
}

}  // namespace
}  // namespace kerndock::test
