// The `kerndock` command: this file reads the command line, a tool does the work, and the result
// is printed as text or as JSON.

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "base/encoding.hpp"
#include "base/system.hpp"
#include "base/tidy_exit.hpp"
#include "json.hpp"
#include "kerndock/error.hpp"
#include "kerndock/runtime.hpp"
#include "kernel_help.hpp"
#include "list.hpp"
#include "print.hpp"
#include "progress_line.hpp"
#include "schema/geometry.hpp"
#include "source_flags.hpp"

namespace kerndock::cli {
namespace {

constexpr int failure = 1;
constexpr int wrong_usage = 2;

std::vector<tools::Assignment> to_assignments(const std::vector<std::string>& words) {
  std::vector<tools::Assignment> assignments;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw CLI::ValidationError("'" + word + "' must be NAME=VALUE");
    }
    assignments.push_back({word.substr(0, equals), word.substr(equals + 1)});
  }
  return assignments;
}

Dim3 to_dim3(const std::string& flag, const std::string& list) {
  try {
    const Shape axes = tools::parse_shape(list);
    if (axes.size() <= 3) return schema::to_dim3(axes);
  } catch (const Error& error) {
    throw CLI::ValidationError(flag, error.what());
  }
  throw CLI::ValidationError(flag, "'" + list + "' has more than three axes");
}

/// Much of a report is text from other people's files.
template <class Report>
void print_safely(const Report& report) {
  std::ostringstream out;
  print(report, out);
  std::cout << printable(replace_all(out.view(), "\r\n", "\n"));
}

class CommandLine {
 public:
  CommandLine()
      : app_("Calls GPU kernels by name, and builds the plugins that hold them.", "kerndock") {
    app_.set_version_flag("--version", "kerndock " KERNDOCK_VERSION);
    app_.require_subcommand(1);
    app_.footer("Examples:\n  kerndock run saxpy a=2 x=1,2,3 y=10,20,30\n  kerndock run --help");
    add_common_options(app_);
    add_run();
    add_bench();
    add_list();
    add_inspect();
    add_new();
    add_build();
    add_checksum();
    add_sign();
    add_header();
    add_check();
    add_cache();
    add_deployment();
  }

  int run(int count, const char* const* words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : wrong_usage;
    }
    if (std::cout.flush()) return status_;
    std::cerr << "kerndock: can't write to standard output\n";
    return failure;
  }

 private:
  void add_common_options(CLI::App& command) {
    const std::string group = "Options of every command";
    command.add_flag("--json", json_, "Print one JSON object")->group(group);
    command.add_option("--device", device_, "auto, cpu, cuda:N or local-rank")->group(group);
    command.add_option("--config", config_file_, "A deployment file")->group(group);
    command.add_option("--plugins", "A plugin, or a folder of them; repeatable")
        ->type_name("PATH")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each([this](const std::string& path) { plugins_.emplace_back(path); })
        ->group(group);
  }

  /// `tool` returns the report to print.
  template <class Tool>
  CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& purpose,
                        const std::string& examples, Tool tool) {
    CLI::App& command = *parent.add_subcommand(name, purpose);
    command.footer("Examples:\n" + examples);
    command.callback([this, tool] {
      // What a kernel prints must not spoil the JSON.
      std::optional<DivertedOutput> diverted;
      if (json_) diverted.emplace();
      const auto report = tool();
      diverted.reset();
      print_warnings(report, std::cerr);
      json_ ? print_json(report, std::cout) : print_safely(report);
      if constexpr (requires { report.failed(); }) status_ = report.failed() ? failure : 0;
    });
    add_common_options(command);
    return command;
  }

  [[nodiscard]] Config config() const {
    Config config =
        config_file_.empty() ? Config::from_environment() : Config::from_file(config_file_);
    if (!device_.empty()) {
      config.device = device_;
      config.origins["device"] = "--device";
    }
    if (!plugins_.empty()) {
      config.plugin_paths = plugins_;
      config.origins["plugins.paths"] = "--plugins";
    }
    return config;
  }

  const tools::RunOptions& call() {
    run_.flags = source_flags_.for_file(tools::file_of(run_.kernel), "FILE.cu:KERNEL");
    return run_;
  }

  void add_run() {
    CLI::App& command =
        add_command(app_, "run", "Call a kernel, and print what it wrote",
                    "  kerndock run saxpy a=2 x=1,2,3 y=10,20,30\n"
                    "  kerndock run saxpy a=2 x=@x.npy y=@y.csv out=@out.npy\n"
                    "  kerndock run blur image=@in.png out=@out.png --each-channel\n"
                    "  kerndock run k.cu:scale x=1,2,3 n=3 --grid 1 -I include -DTILE=16",
                    [this] { return tools::run_kernel(config(), call()); });
    add_call_options(command);
    command
        .add_flag_callback(
            "--each-channel", [this] { run_.pictures.channel = 0; },
            "Call a kernel that takes grey once for each of an image's channels")
        ->excludes("--grey");
    command.add_option("--depth", run_.pictures.depth, "Bits in a sample of the images written")
        ->check(CLI::IsMember({8, 16}));
  }

  void add_bench() {
    add_call_options(add_command(app_, "bench",
                                 "Time a kernel, making up the inputs that aren't given",
                                 "  kerndock bench saxpy a=2 n=100000000\n"
                                 "  kerndock bench transpose rows=4096 cols=4096 T=f32",
                                 [this] { return tools::bench_kernel(config(), call()); }));
  }

  void add_call_options(CLI::App& command) {
    command.footer([this] {
      return run_.kernel.empty() ? "With a kernel's name, --help shows its settings too.\n"
                                 : describe_kernel(config(), run_.kernel);
    });
    command.add_option("kernel", run_.kernel, "plugin.kernel, a bare name, or FILE.cu:KERNEL")
        ->required();
    using Words = std::vector<std::string>;
    command.add_option_function<Words>(
        "values", [this](const Words& words) { run_.values = to_assignments(words); },
        "NAME=VALUE, where a buffer's VALUE is 1,2,3 or zeros:N or null, or @FILE for .npy, .bin, "
        ".csv, text, .png, .pgm or .ppm");
    command.add_flag("--grey,--gray", run_.pictures.grey,
                     "Convert a colour image for a parameter that takes grey");
    command.add_option_function<std::string>(
        "--grid", [this](const std::string& list) { run_.launch.grid = to_dim3("--grid", list); },
        "Blocks, as X[,Y[,Z]]");
    command.add_option_function<std::string>(
        "--block",
        [this](const std::string& list) { run_.launch.block = to_dim3("--block", list); },
        "Threads in a block, as X[,Y[,Z]]");
    command.add_option("--shared", run_.launch.shared, "Bytes of dynamic shared memory");
    command
        .add_option_function<Words>(
            "--global", [this](const Words& words) { run_.globals = to_assignments(words); },
            "NAME=VALUE for one of the plugin's globals; repeatable")
        ->allow_extra_args(false);
    source_flags_.add_options(command);
  }

  void add_list() {
    add_command(app_, "list", "List the plugins and kernels on offer",
                "  kerndock list --plugins build\n"
                "  kerndock list --implements image_filter",
                [this] {
                  const std::vector<PluginInfo> all = Runtime::list_plugins(config());
                  return interface_ ? keep_claims(all, *interface_) : all;
                })
        .add_option("--implements", interface_, "Only the kernels that claim this interface")
        ->type_name("NAME");
  }

  void add_inspect() {
    CLI::App& command =
        add_command(app_, "inspect", "Show a schema, its images, and what each kernel needs",
                    "  kerndock inspect saxpy\n"
                    "  kerndock inspect kernels.fatbin --extract images",
                    [this] { return tools::inspect(config(), inspect_); });
    command.add_option("subject", inspect_.subject, "A kernel, a plugin, a cubin, a fatbin or PTX")
        ->required();
    command.add_flag("--ptx", inspect_.ptx, "Print its PTX");
    command.add_option("--extract", inspect_.extract, "Write its images to this folder");
  }

  void add_new() {
    CLI::App& command = add_command(app_, "new", "Start a plugin",
                                    "  kerndock new filters\n"
                                    "  kerndock new filters --from blur.cu -I include -DTILE=16\n"
                                    "  kerndock new filters --from src/blur.cu -p build",
                                    [this] {
                                      new_.flags =
                                          source_flags_.for_file(new_.from, "--from FILE.cu");
                                      return tools::new_plugin(ProgressLine().watch(new_));
                                    });
    command.add_option("folder", new_.folder, "Where it goes, and what it is called")->required();
    const auto add_file = [this](const std::string& file) {
      (new_.from.empty() ? new_.from : new_.linked.emplace_back()) = file;
    };
    command
        .add_option_function<std::string>(
            "--from", add_file,
            "Draft it from a .cu, .ptx, .cubin or .fatbin file; repeat it to link .cu files")
        ->trigger_on_parse()
        ->type_name("FILE");
    command.add_flag("--cpu-only", new_.cpu_only, "Read a .cu file without nvcc");
    command.add_flag("--no-infer", new_.no_infer, "Leave every schema loose, which is quicker");
    source_flags_.add_options(command);
    source_flags_.add_trailing_flags(command);
  }

  void add_build() {
    CLI::App& command =
        add_command(app_, "build", "Compile a plugin",
                    "  kerndock build filters -o plugins\n"
                    "  kerndock build filters -o plugins --arch sm_80,sm_90",
                    [this] { return tools::build_plugin(ProgressLine().watch(build_)); });
    command.add_option("folder", build_.plugin, "The folder with plugin.toml")->required();
    command.add_option("-o,--output", build_.output_folder, "The folder to put it in")->required();
    command.add_option("--arch", build_.archs, "Architectures, in place of the manifest's")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_flag("--cpu-only", build_.cpu_only, "Compile nothing for a GPU");
    command.add_option("--nvcc", build_.nvcc, "The CUDA compiler");
    command.add_option("--cxx", build_.host_compiler, "The C++ compiler");

    const std::string group = "Options for build systems";
    command.add_option("--name", build_.name, "The output's name, less its extension")
        ->group(group);
    command.add_option("--default-arch", build_.default_archs, "For a manifest with no archs")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->group(group);
    command.add_option("--depfile", build_.depfile, "Write a make rule of its inputs")
        ->group(group);
    command
        .add_flag_callback(
            "--object", [this] { build_.form = tools::BuildOptions::Form::object; },
            "Write NAME.o, to link into a library with the arguments in NAME.link")
        ->group(group);
    command
        .add_flag_callback(
            "--static", [this] { build_.form = tools::BuildOptions::Form::static_object; },
            "The same, to link into an executable")
        ->group(group);
  }

  void add_checksum() {
    add_command(app_, "checksum", "Renew built plugins' checksums, after strip or another tool",
                "  kerndock checksum plugins/*.so",
                [this] { return tools::write_checksums(libraries_); })
        .add_option("files", libraries_, "The plugins")
        ->required();
  }

  void add_sign() {
    CLI::App& command =
        add_command(app_, "sign", "Sign plugins, for deployments with plugins.trust",
                    "  openssl genpkey -algorithm ed25519 -out private.pem\n"
                    "  kerndock sign plugins/grade.so --key private.pem",
                    [this] { return tools::sign_plugins(sign_); });
    command.add_option("files", sign_.plugins, "Built plugins, or source plugins' folders")
        ->required();
    command.add_option("--key", sign_.key, "An Ed25519 private key, in PEM")->required();
    command.add_option("--passphrase-file", sign_.passphrase_file,
                       "Its first line decrypts the key");
  }

  void add_header() {
    CLI::App& command = add_command(
        app_, "header", "Write a C++ header that checks a plugin's calls as they compile",
        "  kerndock header plugins/grade.so -o grade.hpp\n"
        "  kerndock header blas -o blas.hpp --namespace gpu::blas",
        [this] { return tools::write_header(config(), header_); });
    command.add_option("plugin", header_.plugin, "A plugin's library, folder or name")->required();
    command.add_option("-o,--output", header_.output, "The header")->required();
    command.add_option("--namespace", header_.cpp_namespace, "In place of the plugin's name");
  }

  void add_check() {
    CLI::App& command = add_command(
        app_, "check", "Test kernels against their schemas",
        "  kerndock check filters\n"
        "  kerndock check filters --kernel blur --case 7",
        [this] { return tools::check_kernels(config(), ProgressLine().watch(check_)); });
    command
        .add_option("subject", check_.subject, "A plugin's folder, library or name, or a kernel")
        ->required();
    CLI::Option* kernel = command.add_option("--kernel", check_.kernel, "Only this kernel of it");
    command.add_option("--case", check_.only_case, "Only this case of that")->needs(kernel);
    command.add_option("--seed", check_.seed, "For the sizes and the values")
        ->capture_default_str();
    command.add_flag("--strict", check_.strict, "Fail if any kernel has to be skipped");
    command.add_option("--timeout", check_.seconds, "Seconds for each run, or 0 for no limit")
        ->capture_default_str();
  }

  void add_deployment() {
    add_command(app_, "config", "Show the settings in force, and where each came from",
                "  kerndock config --config deploy.toml",
                [this] { return config::list_settings(config()); });
    add_command(app_, "lock", "Write the SHA-256 of every plugin that a deployment admits",
                "  kerndock lock --config deploy.toml",
                [this] { return tools::lock_plugins(config(), lock_file_); })
        .add_option("-o,--output", lock_file_, "In place of the deployment's lock file");
    add_command(app_, "doctor", "Say whether a deployment can run here, and if not, why",
                "  kerndock doctor --config deploy.toml",
                [this] { return tools::diagnose(config()); });
  }

  void add_cache() {
    CLI::App& cache = *app_.add_subcommand("cache", "Manage the code compiled for source plugins");
    cache.require_subcommand(1);
    cache.footer("Examples:\n  kerndock cache list\n  kerndock cache warm filters --arch sm_90");
    add_common_options(cache);
    add_command(cache, "list", "List what it holds", "  kerndock cache list",
                [this] { return tools::list_cache(config()); });
    add_command(cache, "clear", "Empty it", "  kerndock cache clear",
                [this] { return tools::clear_cache(config()); });
    CLI::App& warm = add_command(cache, "warm", "Compile source plugins ahead of time",
                                 "  kerndock cache warm filters --arch sm_90", [this] {
                                   return tools::warm_cache(config(), ProgressLine().watch(warm_));
                                 });
    warm.add_option("folder", warm_.plugins, "A source plugin, or a folder of them")->required();
    warm.add_option("--arch", warm_.archs, "Architectures, or cpu; by default, the device's")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  CLI::App app_;
  int status_ = 0;
  bool json_ = false;
  std::string device_;
  std::optional<std::string> interface_;
  fs::path config_file_;
  fs::path lock_file_;
  std::vector<fs::path> plugins_;
  std::vector<fs::path> libraries_;
  SourceFlags source_flags_;
  tools::RunOptions run_;
  tools::InspectOptions inspect_;
  tools::NewOptions new_;
  tools::BuildOptions build_;
  tools::SignOptions sign_;
  tools::HeaderOptions header_;
  tools::CheckOptions check_;
  tools::WarmOptions warm_;
};

}  // namespace
}  // namespace kerndock::cli

int main(int count, char** words) {
  kerndock::catch_ending_signals();
  int status = kerndock::cli::failure;
  std::string problem;
  try {
    status = kerndock::cli::CommandLine().run(count, words);
  } catch (const std::bad_alloc&) {
    problem = "the host has run out of memory";
  } catch (const std::exception& error) {
    problem = kerndock::printable(error.what());
  }
  kerndock::end_if_signalled();
  if (!problem.empty()) std::cerr << "kerndock: " << problem << '\n';
  return status;
}
