// The commands of those who write plugins.

#include "../basic/progress_line.hpp"
#include "../basic/source_flags.hpp"
#include "commands.hpp"

namespace kerndock::cli {
namespace {

void add_new(CommandLine& line) {
  auto& options = line.keep<tools::NewOptions>();
  auto& source_flags = line.keep<SourceFlags>();
  CLI::App& command = line.add("new", "Start a plugin",
                               "  kerndock new filters\n"
                               "  kerndock new filters --from blur.cu -I include -DTILE=16\n"
                               "  kerndock new filters --from src/blur.cu -p build",
                               [&] {
                                 options.flags =
                                     source_flags.for_file(options.from, "--from FILE.cu");
                                 return tools::new_plugin(ProgressLine().watch(options));
                               });
  command.add_option("folder", options.folder, "Where it goes, and what it is called")->required();
  const auto add_file = [&](const std::string& file) {
    (options.from.empty() ? options.from : options.linked.emplace_back()) = file;
  };
  command
      .add_option_function<std::string>(
          "--from", add_file,
          "Draft it from a .cu, .ptx, .cubin or .fatbin file; repeat it to link .cu files")
      ->trigger_on_parse()
      ->type_name("FILE");
  command.add_flag("--cpu-only", options.cpu_only, "Read a .cu file without nvcc");
  command.add_flag("--no-infer", options.no_infer, "Leave every schema loose, which is quicker");
  source_flags.add_options(command);
  source_flags.add_trailing_flags(command);
}

void add_sign(CommandLine& line) {
  auto& options = line.keep<tools::SignOptions>();
  CLI::App& command = line.add("sign", "Sign plugins, for deployments with plugins.trust",
                               "  openssl genpkey -algorithm ed25519 -out private.pem\n"
                               "  kerndock sign plugins/grade.so --key private.pem",
                               [&] { return tools::sign_plugins(options); });
  command.add_option("files", options.plugins, "Built plugins, or source plugins' folders")
      ->required();
  command.add_option("--key", options.key, "An Ed25519 private key, in PEM")->required();
  command.add_option("--passphrase-file", options.passphrase_file,
                     "Its first line decrypts the key");
}

void add_header(CommandLine& line) {
  auto& options = line.keep<tools::HeaderOptions>();
  CLI::App& command =
      line.add("header", "Write a C++ header that checks a plugin's calls as they compile",
               "  kerndock header plugins/grade.so -o grade.hpp\n"
               "  kerndock header blas -o blas.hpp --namespace gpu::blas",
               [&] { return tools::write_header([&] { return line.config(); }, options); });
  command.add_option("plugin", options.plugin, "A plugin's library, folder or name")->required();
  command.add_option("-o,--output", options.output, "The header")->required();
  command.add_option("--namespace", options.cpp_namespace, "In place of the plugin's name");
}

void add_check(CommandLine& line) {
  auto& options = line.keep<tools::CheckOptions>();
  CLI::App& command =
      line.add("check", "Test kernels against their schemas",
               "  kerndock check filters\n"
               "  kerndock check filters --kernel blur --case 7",
               [&] { return tools::check_kernels(line.config(), ProgressLine().watch(options)); });
  command.add_option("subject", options.subject, "A plugin's folder, library or name, or a kernel")
      ->required();
  CLI::Option* kernel = command.add_option("--kernel", options.kernel, "Only this kernel of it");
  command.add_option("--case", options.only_case, "Only this case of that")->needs(kernel);
  command.add_option("--seed", options.seed, "For the sizes and the values")->capture_default_str();
  command
      .add_option("--samples", options.samples, "How many configurations of its constants to try")
      ->check(CLI::Range(0, 1024));
  command.add_flag("--strict", options.strict, "Fail if any kernel has to be skipped");
  command.add_option("--timeout", options.seconds, "Seconds for each run, or 0 for no limit")
      ->capture_default_str();
}

}  // namespace

void add_authoring_commands(CommandLine& line) {
  add_new(line);
  add_build(line);
  add_checksum(line);
  add_sign(line);
  add_header(line);
  add_check(line);
}

}  // namespace kerndock::cli
