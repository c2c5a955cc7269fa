#include "fuzz/steps.hpp"

#include "bind/binding.hpp"
#include "bind/check_steps.hpp"
#include "bind/step_arguments.hpp"
#include "fuzz/parsers.hpp"
#include "manifest/callee_name.hpp"

namespace kerndock::test {
namespace {

constexpr std::string_view stepping_manifest = R"(
  plugin = {{ name = 'p', requires.other = '*' }}
  [kernels.whole]
  params = ['in f32 x[n]', 'scratch f32 t[n]', 'out f32 out[n]', 'f32 a', 'i32 k', 'null none']
  steps = [{}]
  [kernels.part]
  source = 'k.cu'
  types.T = ['f32', 'f64']
  params = ['T a', 'in T x[n]', 'in optional T y[n]', 'out T out[n]', 'u8 mode', 'i32 n']
  args = {{ a = {{ default = 1, max = 8 }}, mode = {{ default = 0, choices = {{ off = 0, on = 1 }} }} }}
  threads = 'n')";

}  // namespace

void read_steps(std::string_view bytes) {
  std::vector<std::string> steps;
  for (const std::string_view line : split(bytes, '\n')) steps.push_back(json_string(line));
  const manifest::Manifest read =
      manifest::parse_manifest(text(stepping_manifest, join(steps, ",")), "plugin.toml");
  bind::check_own_steps(read);

  const schema::KernelSchema& whole = read.kernels.front();
  const int number = 3;
  std::vector<Argument> arguments(3, Argument::scalar(type_of<int>, &number));
  arguments[0].name = "a", arguments[1].name = "k", arguments[2].name = "n";
  const bind::Call call = bind::bind_call(whole, {}, arguments, {1, bind::Absent::any_buffer});
  for (const schema::Step& step : call.signature->steps) {
    const manifest::CalleeName callee = manifest::read_callee_name(step.callee, read);
    if (callee.plugin != read.name) continue;
    expect(callee.kernel == "part", "a step that was accepted calls a kernel that is there");
    bind::StepArguments given(step, *call.signature, read.kernels.back(), 0);
    given.measure(call, {});
    for (const Argument& argument : given.list()) {
      expect(!argument.name.empty(), "each argument of a step is for something");
      expect(!argument.is_buffer() || argument.count == number, "a buffer is passed whole");
    }
  }
}

std::vector<std::string> step_seeds() {
  return {"part(a, x, null, t, k > 1 ? 1 : 0)\npart(t, x, out)",
          "part(x, none, t)\np.part(-2.5e-1, t, x, out, on)",
          "other.k(x, out, min(n, k) * 2, [1, 0.5], T=f32)",
          "part(out=out, x = x, y=x, T=f32, n=ceil_div(n, 2), mode=k == 3)"};
}

}  // namespace kerndock::test
