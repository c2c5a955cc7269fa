#include <random>

#include "support/binder.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

/// What came of a call, as text: its error, or its values and sizes.
std::string outcome(const schema::KernelSchema& kernel, std::span<const Argument> arguments) {
  const auto call = std::make_unique<bind::Call>();
  try {
    bind::bind_call(kernel, {}, arguments, {}, *call);
  } catch (const Error&) {
    return "refused";
  }
  std::string values;
  for (schema::Slot slot = 0; slot < call->signature->scope.size(); ++slot) {
    values += text("{} ", call->values.at(slot));
  }
  for (const std::uint16_t index : call->signature->buffers) {
    values += text("{} ", call->bound.at(index).bytes);
  }
  return values;
}

TEST_CASE("the short cut for plain calls always agrees with the full rules") {
  const manifest::Manifest manifest = manifest::parse_manifest(R"toml(
    plugin.name = "p"
    [kernels.k]
    source = "k.cu"
    params = ["in f32 a[m, k]", "in align(8) f32 b[k]", "out f32 c[m]", "in f32 d[2]", "i32 m"]
    threads = "m")toml",
                                                               "m");
  const schema::KernelSchema& quick = manifest.kernels[0];
  schema::KernelSchema full = quick;
  full.signatures[0].plain = {};

  std::mt19937 random(1);
  const auto rarely = [&] { return random() % 16 == 0; };
  const auto extent = [&](int usual) { return rarely() ? static_cast<int>(random() % 4) : usual; };
  alignas(8) static std::array<float, 256> memory;
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::array layouts{rarely() ? Layout(extent(6)) : Layout(Shape{extent(2), extent(3)}),
                             rarely() ? Layout({3}, {2}) : Layout(extent(3)), Layout(extent(2)),
                             Layout(extent(2))};
    std::vector<Argument> arguments;
    for (const Layout& layout : layouts) {
      const float* data = &memory.at(rarely() ? random() % 200 : 64 * arguments.size());
      arguments.push_back(
          Argument::host(rarely() ? type_of<int> : type_of<float>, data, layout, !rarely()));
      arguments.back().kind = Argument::Kind::device;
    }
    const int m = extent(2);
    if (round % 2 == 0) arguments.push_back(Argument::scalar(type_of<int>, &m));
    REQUIRE(outcome(quick, arguments) == outcome(full, arguments));
    accepted += outcome(quick, arguments) != "refused" ? 1 : 0;
  }
  CHECK(accepted > 1000);
  CHECK(accepted < 4000);
}

}  // namespace
}  // namespace kerndock::test
