// Plugins that call each other, at the start and across reloads. Most have only steps, and so need
// no compiler.

#include <atomic>
#include <thread>

#include "cli/elsewhere/hosts.hpp"

namespace kerndock::test {
namespace {

struct Requiring : Hosting {
  using Plugins = std::vector<std::string>;

  /// A plugin whose kernel `k` takes `x`, `out` and then `more`.
  void put(const std::string& name, std::string_view header, std::string_view steps,
           std::string_view more = "", std::string_view keys = "") const {
    write("p/" + name + "/plugin.toml",
          text("[plugin]\nname = '{}'\n{}\n[kernels.k]\nsteps = [{}]\n"
               "params = ['in f32 x[1]', 'out f32 out[1]', {}]\n{}",
               name, header, steps, more, keys));
  }
  /// The plugin `base`, which multiplies by `factor` + 1.
  void put_base(std::string_view version, int factor) const {
    put("base", text("version = '{}'\nrequires.blas = '*'", version),
        text("'blas.saxpy({}, x, x, out)'", factor));
  }

  template <class... Rest>
  static float of_one(const Runtime& runtime, const char* kernel, Rest&&... rest) {
    std::vector<float> out(1);
    runtime.dispatch(kernel, std::vector<float>{1}, out, std::forward<Rest>(rest)...);
    return out[0];
  }
};

TEST_CASE_FIXTURE(Requiring, "a requirement that isn't met names both plugins, in doctor too") {
  put("top", "requires.base = '>=2'", "'base.k(x, out)'");
  std::string reason = "top requires base >=2, but no plugin of that name";
  SUBCASE("missing") {}
  SUBCASE("too old") {
    put_base("1.9", 1);
    reason = "has the version 1.9";
  }
  SUBCASE("no version") {
    put_base("nightly", 1);
    reason = "nightly, which is not one";
  }
  SUBCASE("circular") {
    put("base", "version = '2'\nrequires.top = '*'", "'top.k(x, out)'");
    reason = "circular: top requires base requires top";
  }
  CHECK_REFUSED(of_one(Runtime(config({"p"})), "top.k"), not_found, "base", reason);
  const Result doctor = kerndock("doctor --device cpu --plugins p");
  CHECK(doctor.status != 0);
  CHECK_MENTIONS(doctor.out, reason);
}

TEST_CASE_FIXTURE(Requiring, "what is built, checked or deployed is refused for a wrong step") {
  put("lone", "", "'other(x, out)'");
  CHECK_MENTIONS(kerndock("build p/lone -o .").err, "plugin.toml:5", "no kernel called 'other'");
  put_base("1", 2);
  succeed("build p/base -o built");
  CHECK_MENTIONS(succeed("check built/base.so --device cpu --strict"), "base.k");
  write("deploy.toml",
        "plugins.paths = ['built']\n[pipelines.twice]\n"
        "params = ['in f32 x[1]', 'scratch f32 t[1]', 'out f32 out[1]']\n"
        "steps = ['base.k(x, t)',\n'k(t, out)']\n");
  CHECK(succeed("run twice x=2 --config deploy.toml --device cpu") == "out = [18]\n");
  write("deploy.toml", replace_all(read("deploy.toml"), "k(t, out)", "k(t)"));
  CHECK_MENTIONS(kerndock("doctor --config deploy.toml").out, "deploy.toml:5", "out is missing");
  const Result list = kerndock("list --config deploy.toml");
  CHECK(list.status == 1);
  CHECK_MENTIONS(list.err + list.out, "deploy.toml:5", "base.k(");
}

TEST_CASE_FIXTURE(Requiring, "steps and pipelines follow a reload, and graphs don't") {
  put("a_top", "requires.base = '1'", "'base.k(x, out)'");
  put_base("1.0", 1);
  Config deployed = config({"p"});
  deployed.pipelines =
      "pipelines.all = { params = ['in f32 x[1]', 'out f32 y[1]'], steps = 'a_top.k(x, y)' }";
  const Runtime runtime(deployed);
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.upload(std::vector<float>{1});
  const Buffer<float> out = stream.allocate<float>(1);
  Graph graph = stream.record([&] { stream.dispatch("all", x, out); });
  CHECK(of_one(runtime, "all") == 2);

  put_base("1.1", 2);
  CHECK(runtime.reload().replaced == Plugins{"base"});
  CHECK(of_one(runtime, "all") == 3);
  graph.set(0, arg("x", stream.upload(std::vector<float>{10})));
  stream.replay(graph);
  CHECK(stream.download(out).at(0) == 20);

  put_base("2.0", 3);
  const ReloadReport refused = runtime.reload();
  CHECK(refused.replaced.empty());
  CHECK_MENTIONS(refused.problems.at(0), "a_top requires base 1", "2.0");
  CHECK(of_one(runtime, "base.k") == 3);

  put("a_top", "requires.base = '2'", "'base.k(x, out)'");
  CHECK(runtime.reload().replaced == Plugins{"base", "a_top"});
  CHECK(of_one(runtime, "all") == 4);
}

TEST_CASE_FIXTURE(Requiring, "calls go on through reloads of what they call") {
  put("top", "requires.base = '*'", "'base.k(x, out)'");
  put_base("1", 1);
  const Runtime runtime(config({"p"}));
  std::atomic<bool> is_done = false;
  std::atomic<int> wrong = 0;
  std::thread caller([&] {
    for (float last = 2; !is_done;) {
      const float now = of_one(runtime, "top.k");
      wrong += static_cast<int>(now < std::exchange(last, now));
    }
  });
  for (int factor = 2; factor <= 30; ++factor) {
    put_base("1", factor);
    CHECK(runtime.reload().replaced.size() == 1);
  }
  is_done = true;
  caller.join();
  CHECK(wrong == 0);
  CHECK(of_one(runtime, "top.k") == 31);
}

TEST_CASE_FIXTURE(Requiring,
                  "a scalar that a reload adds is passed only by name, but by its own steps") {
  const std::string header = "requires.blas = '*'";
  put("base", header, "'blas.saxpy(a, x, x, out)'", "'f32 a'", "args.a.default = 1");
  put("top", "requires.base = '*'", "'base.k(x, out, 5)'");
  Config logged = config({"p"});
  logged.log_level = "warn";
  logged.log_file = *this / "log";
  const Runtime runtime(logged);
  const std::string_view steps = "'blas.saxpy(a, x, x, out)', 'blas.saxpy(b, x, out, out)'";
  put("base", header, steps, "'f32 b', 'f32 a'",
      "args = { a.default = 1, b.default = 100 }\n[kernels.own]\n"
      "params = ['in f32 x[1]', 'out f32 out[1]']\nsteps = 'k(x, out, 20, 3)'");
  CHECK(runtime.reload().problems.empty());
  CHECK_MENTIONS(read("log"), "a new runtime will refuse or misread top", "by name");
  CHECK(of_one(runtime, "base.k") == 102);
  CHECK(of_one(runtime, "base.k", 5) == 106);
  CHECK(of_one(runtime, "top.k") == 106);
  CHECK(of_one(runtime, "base.k", 5, arg("b", 10)) == 16);
  CHECK(of_one(runtime, "base.own") == 24);
  CHECK_REFUSED(of_one(runtime, "base.k", 10, 5), bad_argument, "pass b by name");
  CHECK(runtime.kernel("base.k").parameters().at(2).by_name);

  put("base", header, steps, "'f32 b', 'f32 a'", "args.a.default = 1");
  CHECK_MENTIONS(runtime.reload().problems.at(0), "b no longer has a default");
  put("base", header, steps, "'f32 b', 'f32 a', 'f32 c'",
      "args = { a.default = 1, b.default = 1 }");
  CHECK_MENTIONS(runtime.reload().problems.at(0), "only add scalars that have defaults");
}

TEST_CASE_FIXTURE(Requiring,
                  "a reload warns of a step whose size a restart would take for a setting") {
  const auto put_version = [&](std::string_view more, std::string_view keys) {
    write("p/base/plugin.toml", text("plugin = {{ name = 'base', requires.blas = '*' "
                                     "}}\n[kernels.k]\nsteps = 'blas.saxpy(1, x, x, out)'\n"
                                     "params = ['in f32 x[n]', 'out f32 out[n]', {} 'i32 n']\n{}",
                                     more, keys));
  };
  put_version("", "");
  put("top", "requires.base = '*'", "'base.k(x, out, 1)'");
  Config logged = config({"p"});
  logged.log_level = "warn";
  logged.log_file = *this / "log";
  const Runtime runtime(logged);
  put_version("'f32 gain',", "args.gain.default = 0");
  CHECK(runtime.reload().replaced == Plugins{"base"});
  CHECK_MENTIONS(read("log"), "misread top", "would go to other parameters");
}

TEST_CASE_FIXTURE(Requiring, "a reload may add a default, but no limit that a step breaks") {
  const auto put_args = [&](std::string_view args) {
    put("base", "requires.blas = '*'", "'blas.saxpy(a, x, x, out)'", "'f32 a'", args);
  };
  put_args("");
  put("top", "requires.base = '*'", "'base.k(x, out, 9)'");
  const Runtime runtime(config({"p"}));
  put_args("args.a.max = 8");
  CHECK_MENTIONS(runtime.reload().problems.at(0), "top/plugin.toml:5", "at most 8");
  CHECK(of_one(runtime, "base.k", 9) == 10);
  put_args("args.a.default = 2");
  CHECK(runtime.reload().problems.empty());
  CHECK(of_one(runtime, "base.k", 9) == 10);
  CHECK(of_one(runtime, "base.k") == 3);
}

TEST_CASE_FIXTURE(Requiring,
                  "check fails steps that take only empty calls, and notes other refusals") {
  write("deploy.toml", R"(
    pipelines.never = { params = ['in f32 x[n]', 'out f32 y[2 * n]'], steps = 'saxpy(1, x, x, y)' }
    pipelines.eights = { params = ['in f32 x[8, n]', 'out f32 y[8, n]'], steps = 'dct(x, y)' })");
  const Result result = kerndock("check pipelines --config deploy.toml --device cpu");
  CHECK(result.status == 1);
  CHECK_MENTIONS(result.out, "--config deploy.toml", "--kernel never", "a step refused",
                 "1 passed");
}

TEST_CASE_FIXTURE(Requiring, "a reload may add a choice, but not give one another value") {
  const auto put_choices = [&](std::string_view choices) {
    put("base", "requires.blas = '*'", "'blas.saxpy(a, x, x, out)'", "'i32 a'",
        text("args.a.choices = {{ {} }}", choices));
  };
  put_choices("low = 1, high = 2");
  const Runtime runtime(config({"p"}));
  put_choices("low = 1, middle = 2, high = 3");
  CHECK_MENTIONS(runtime.reload().problems.at(0), "the value of a's choice high");
  put_choices("low = 1");
  CHECK_MENTIONS(runtime.reload().problems.at(0), "drops");
  put_choices("low = 1, middle = 3, high = 2");
  CHECK(runtime.reload().problems.empty());
  CHECK(of_one(runtime, "k", 3) == 4);
}

TEST_CASE_FIXTURE(Requiring, "state survives a reload that keeps its shape") {
  const auto put_sum = [&](int size, int factor) {
    put("sum", "requires.blas = '*'",
        text("'blas.saxpy({}, x, sum, sum, n=1)', 'blas.saxpy(0, x, sum, out, n=1)'", factor),
        text("'state f32 sum[{}]'", size));
  };
  put_sum(1, 1);
  const Runtime runtime(config({"p"}));
  CHECK(of_one(runtime, "k") == 1);
  put_sum(1, 10);
  CHECK(runtime.reload().replaced == Plugins{"sum"});
  CHECK(of_one(runtime, "k") == 11);
  put_sum(2, 10);
  CHECK(runtime.reload().replaced == Plugins{"sum"});
  CHECK(of_one(runtime, "k") == 10);
}

TEST_CASE_FIXTURE(Requiring,
                  "a host function's plain data survives a reload, and its objects don't") {
  const auto put_version = [&](int version) {
    write("p/h/plugin.toml",
          "plugin.name = 'h'\nkernels.answer = { source = 'h.cpp', host = 'f', params = ['out i32 "
          "out[1]'] }");
    write("p/h/h.cpp", text(R"(
      #include <kerndock/glue/host.hpp>
      struct Plain {{ int calls; }};
      struct Owner {{ std::string calls; }};
      void f(kerndock::HostCall& call, int* out) {{
        *out = {} * 100 + ++call.state<Plain>().calls * 10 + (call.state<Owner>().calls += '.').size();
      }})",
                            version));
  };
  put_version(1);
  const Runtime runtime(config({"p"}));
  CHECK(ask(runtime) == 111);
  CHECK(ask(runtime) == 122);
  put_version(2);
  CHECK(runtime.reload().replaced == Plugins{"h"});
  CHECK(ask(runtime) == 231);
  CHECK(ask(runtime) == 242);
}

}  // namespace
}  // namespace kerndock::test
