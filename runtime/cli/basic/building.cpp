// The commands that a build system runs for a plugin.

#include "basic_commands.hpp"
#include "command_line.hpp"
#include "progress_line.hpp"

namespace kerndock::cli {

void add_build(CommandLine& line) {
  auto& options = line.keep<tools::BuildOptions>();
  CLI::App& command = line.add("build", "Compile a plugin",
                               "  kerndock build filters -o plugins\n"
                               "  kerndock build filters -o plugins --arch sm_80,sm_90",
                               [&] { return tools::build_plugin(ProgressLine().watch(options)); });
  command.add_option("folder", options.plugin, "The folder with plugin.toml")->required();
  command.add_option("-o,--output", options.output_folder, "The folder to put it in")->required();
  command.add_option("--arch", options.archs, "Architectures, in place of the manifest's")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--cpu-only", options.cpu_only, "Compile nothing for a GPU");
  command.add_option("--tuning", options.tuning, "A file from `kerndock tune`, to build in");
  command.add_option("--nvcc", options.nvcc, "The CUDA compiler");
  command.add_option("--cxx", options.host_compiler, "The C++ compiler");

  const std::string group = "Options for build systems";
  command.add_option("--name", options.name, "The output's name, less its extension")->group(group);
  command.add_option("--default-arch", options.default_archs, "For a manifest with no archs")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->group(group);
  command.add_option("--depfile", options.depfile, "Write a make rule of its inputs")->group(group);
  command
      .add_flag_callback(
          "--object", [&] { options.form = tools::BuildOptions::Form::object; },
          "Write NAME.o, to link into a library with the arguments in NAME.link")
      ->group(group);
  command
      .add_flag_callback(
          "--static", [&] { options.form = tools::BuildOptions::Form::static_object; },
          "The same, to link into an executable")
      ->group(group);
}

void add_checksum(CommandLine& line) {
  auto& libraries = line.keep<std::vector<fs::path>>();
  line.add("checksum", "Renew built plugins' checksums, after strip or another tool",
           "  kerndock checksum plugins/*.so", [&] { return tools::write_checksums(libraries); })
      .add_option("files", libraries, "The plugins")
      ->required();
}

}  // namespace kerndock::cli
