#include "command_line.hpp"

#include <algorithm>

#include "base/installation.hpp"

namespace kerndock::cli {

CommandLine::CommandLine()
    : app_("Calls GPU kernels by name, and builds the plugins that hold them.", "kerndock") {
  app_.set_version_flag("--version", "kerndock " KERNDOCK_VERSION);
  const auto show_cmake_folder = [] {
    const fs::path folder = bundled_plugin_folder() / "../../cmake/kerndock";
    throw CLI::CallForVersion(folder.lexically_normal(), 0);
  };
  app_.add_flag_callback("--cmake-dir", show_cmake_folder, "Print the folder of its CMake package");
  app_.add_option("--installed", "The folder of an installed package's plugins; repeatable")
      ->type_name("PATH")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each([this](const std::string& path) { installed_.emplace_back(path); });
  app_.require_subcommand(1);
  app_.footer("Examples:\n  kerndock run saxpy a=2 x=1,2,3 y=10,20,30\n  kerndock run --help");
  add_common_options(app_);
}

int CommandLine::run(int count, const char* const* words) {
  try {
    app_.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app_.exit(error) == 0 ? 0 : wrong_usage;
  }
  if (std::cout.flush()) return status_;
  std::cerr << "kerndock: can't write to standard output\n";
  return failure;
}

CLI::App& CommandLine::add_group(const std::string& name, const std::string& purpose,
                                 const std::string& examples) {
  return *describe(app_, name, purpose, examples).require_subcommand(1);
}

CLI::App& CommandLine::describe(CLI::App& parent, const std::string& name,
                                const std::string& purpose, const std::string& examples) {
  CLI::App& command = *parent.add_subcommand(name, purpose);
  command.footer("Examples:\n" + examples);
  add_common_options(command);
  return command;
}

void CommandLine::add_common_options(CLI::App& command) {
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

Config CommandLine::config() const {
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
  for (const fs::path& folder : installed_) {
    if (std::ranges::count(config.installed_paths, folder) != 0) continue;
    config.installed_paths.push_back(folder);
    config.origins["plugins.installed_paths"] = "--installed";
  }
  return config;
}

}  // namespace kerndock::cli
