// The commands that call a kernel.

#include "../kernel_help.hpp"
#include "base/fail.hpp"
#include "basic_commands.hpp"
#include "call_words.hpp"
#include "command_line.hpp"
#include "kerndock/error.hpp"
#include "kerndock/runtime.hpp"
#include "schema/geometry.hpp"
#include "source_flags.hpp"

namespace kerndock::cli {
namespace {

Dim3 to_dim3(const std::string& flag, const std::string& list) {
  try {
    const Shape axes = tools::parse_shape(list);
    if (axes.size() <= 3) return schema::to_dim3(axes);
  } catch (const Error& error) {
    throw CLI::ValidationError(flag, error.what());
  }
  throw CLI::ValidationError(flag, "'" + list + "' has more than three axes");
}

/// What `run` and `bench` are told.
struct CallOptions {
  /// With the flags for its file, if it has one.
  const tools::RunOptions& complete() {
    run.flags = source_flags.for_file(tools::file_of(run.kernel), "FILE.cu:KERNEL");
    return run;
  }

  [[nodiscard]] Config config(const CommandLine& line) const {
    Config config = line.config();
    if (isolate) config.set("plugins.isolate", "*");
    if (timeout.empty()) return config;
    with_context("--timeout", [&] { config.set("plugins.timeout", timeout); });
    if (config.isolate.empty()) {
      fail(Code::bad_config, "--timeout is for isolated plugins; add --isolate");
    }
    return config;
  }

  bool isolate = false;
  std::string timeout;
  tools::RunOptions run;
  SourceFlags source_flags;
};

void add_call_options(const CommandLine& line, CallOptions& call, CLI::App& command) {
  command.footer([&] {
    return call.run.kernel.empty() ? "With a kernel's name, --help shows its settings too.\n"
                                   : describe_kernel(line.config(), call.run.kernel);
  });
  command.add_option("kernel", call.run.kernel, "plugin.kernel, a bare name, or FILE.cu:KERNEL")
      ->required();
  add_values(command, call.run);
  command.add_option_function<std::string>(
      "--grid", [&](const std::string& list) { call.run.launch.grid = to_dim3("--grid", list); },
      "Blocks, as X[,Y[,Z]]");
  command.add_option_function<std::string>(
      "--block", [&](const std::string& list) { call.run.launch.block = to_dim3("--block", list); },
      "Threads in a block, as X[,Y[,Z]]");
  command.add_option("--shared", call.run.launch.shared, "Bytes of dynamic shared memory");
  command.add_flag("--isolate", call.isolate,
                   "Run the plugin in a worker process, and report its crash");
  command.add_option("--timeout", call.timeout,
                     "With --isolate: how long the call may take, such as 2s");
  call.source_flags.add_options(command);
}

}  // namespace

void add_run(CommandLine& line) {
  auto& call = line.keep<CallOptions>();
  CLI::App& command =
      line.add("run", "Call a kernel, and print what it wrote",
               "  kerndock run saxpy a=2 x=1,2,3 y=10,20,30\n"
               "  kerndock run saxpy a=2 x=@x.npy y=@y.csv out=@out.npy\n"
               "  kerndock run blur image=@in.png out=@out.png --each-channel\n"
               "  kerndock run k.cu:scale x=1,2,3 n=3 --grid 1 -I include -DTILE=16",
               [&] { return tools::run_kernel(call.config(line), call.complete()); });
  add_call_options(line, call, command);
  command
      .add_flag_callback(
          "--each-channel", [&] { call.run.pictures.channel = 0; },
          "Call a kernel that takes grey once for each of an image's channels")
      ->excludes("--grey");
  command
      .add_flag("--alpha-too", call.run.pictures.alpha_too,
                "Put alpha through the kernel, even where it could be kept")
      ->needs("--each-channel");
  command.add_option("--depth", call.run.pictures.depth, "Bits in a sample of the images written")
      ->check(CLI::IsMember({8, 16}));
}

void add_bench(CommandLine& line) {
  auto& call = line.keep<CallOptions>();
  add_call_options(
      line, call,
      line.add("bench", "Time a kernel, making up the inputs that aren't given",
               "  kerndock bench saxpy a=2 n=100000000\n"
               "  kerndock bench transpose rows=4096 cols=4096 T=f32",
               [&] { return tools::bench_kernel(call.config(line), call.complete()); }));
}

}  // namespace kerndock::cli
