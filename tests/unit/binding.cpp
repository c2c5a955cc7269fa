// A binding that is kept from call to call, against one that is made for each.

#include <list>
#include <random>

#include "support/binder.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

/// What came of a call, as text: its error, or its values and sizes.
template <class Bind>
std::string outcome(const Bind& bind) {
  try {
    const bind::Call call = bind();
    std::string values = call.variant->entry;
    for (const std::int64_t value : call.values) values += text(" {}", value);
    for (const bind::Bound& bound : call.bound) values += text(" {}+{}", bound.data, bound.bytes);
    return values;
  } catch (const Error& error) {
    return text("refused: {}", error.what());
  }
}

TEST_CASE("a binding that is used again agrees with a new one, whatever came before") {
  const manifest::Manifest manifest = manifest::parse_manifest(R"toml(
    plugin.name = "p"
    [kernels.k]
    source = "k.cu"
    params = ["in f32 a[m : pitch, k]", "in align(8) f32 b[k]", "out f32 c[m]", "in f32 d[2]",
              "i32 shift", "f32 gain", "i32 m", "i32 pitch", "i32 twice = 2 * m + shift",
              "scratch f32 s[grid.x]"]
    require = ["shift < 3"]
    threads = "m"
    variants = [{ when = "k == 2", entry = "pairs" }])toml",
                                                               "m");
  const schema::KernelSchema& kernel = manifest.kernels[0];

  std::mt19937 random(1);
  const auto rarely = [&] { return random() % 32 == 0; };
  const auto size = [&](int usual) { return rarely() ? static_cast<int>(random() % 5) : usual; };
  alignas(8) static std::array<float, 256> memory;
  std::list<bind::Binding> kept;
  int accepted = 0;
  int repeated = 0;
  for (int round = 0; round < 10'000; ++round) {
    const int k = size(3);
    const std::array layouts{
        rarely() ? Layout(size(6)) : Layout(Shape{size(2), k}, Shape{size(4), size(1)}),
        rarely() ? Layout({3}, {2}) : Layout(size(k)), Layout(size(2)), Layout(size(2))};
    std::vector<Argument> arguments;
    for (const Layout& layout : layouts) {
      const float* data = &memory.at(rarely() ? random() % 200 : 64 * arguments.size());
      arguments.push_back(
          Argument::host(rarely() ? type_of<int> : type_of<float>, data, layout, !rarely()));
      arguments.back().kind = Argument::Kind::device;
    }
    const int shift = size(1);
    const double gain = rarely() ? 1e300 : round;
    const int m = size(2);
    arguments.push_back(detail::erase(shift));
    arguments.push_back(detail::erase(gain));
    if (round % 2 == 0) arguments.push_back(detail::erase(arg("m", m)));
    const Launch launch{.block = rarely() ? Dim3{size(1)} : Dim3{}};

    const std::string anew =
        outcome([&] { return bind::bind_call(kernel, launch, arguments, {}); });
    REQUIRE(anew == outcome([&] {
              auto binding = std::find_if(kept.begin(), kept.end(),
                                          [&](const auto& some) { return some.fits(arguments); });
              if (binding == kept.end())
                binding = kept.emplace(binding, kernel, arguments, bind::Settings{});
              repeated += binding->bind(launch, arguments) ? 0 : 1;
              return binding->call();
            }));
    accepted += anew.starts_with("refused") ? 0 : 1;
  }
  CHECK(accepted > 3000);
  CHECK(accepted < 8000);
  CHECK(repeated > 1000);
}

TEST_CASE("a type that is named chooses the overload") {
  Binder call(R"(types = { T = ["f32", "f64"] }
                 params = ["T a"]
                 grid = 1)");
  CHECK(call(1.0F).call().variant->symbol == "k<f32>");
  CHECK(call(1.0F, arg("T", type_of<double>)).call().variant->symbol == "k<f64>");
  CHECK(call.scalar<double>(0) == 1);
  CHECK_REFUSED(call(1, arg("T", type_of<int>)), bad_argument, "T = i32 is not among its types");
  CHECK_REFUSED(call(1, arg("U", type_of<int>)), bad_argument, "no type called 'U'");
  CHECK_REFUSED(call(1, arg("T", 1)), bad_argument, "T is the i32 1, but must be a type");
  CHECK_REFUSED(call(type_of<int>), bad_argument, "a is the type i32");
}

}  // namespace
}  // namespace kerndock::test
