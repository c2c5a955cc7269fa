// The commands of those who deploy plugins.

#include "../basic/progress_line.hpp"
#include "commands.hpp"

namespace kerndock::cli {
namespace {

void add_cache(CommandLine& line) {
  auto& options = line.keep<tools::WarmOptions>();
  CLI::App& cache =
      line.add_group("cache", "Manage the code compiled for source plugins",
                     "  kerndock cache list\n  kerndock cache warm filters --arch sm_90");
  line.add_to(cache, "list", "List what it holds", "  kerndock cache list",
              [&] { return tools::list_cache(line.config()); });
  line.add_to(cache, "clear", "Empty it", "  kerndock cache clear",
              [&] { return tools::clear_cache(line.config()); });
  CLI::App& warm =
      line.add_to(cache, "warm", "Compile source plugins ahead of time",
                  "  kerndock cache warm filters --arch sm_90",
                  [&] { return tools::warm_cache(line.config(), ProgressLine().watch(options)); });
  warm.add_option("folder", options.plugins, "A source plugin, or a folder of them")->required();
  warm.add_option("--arch", options.archs, "Architectures, or cpu; by default, the device's")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_deployment(CommandLine& line) {
  auto& lock_file = line.keep<fs::path>();
  line.add("config", "Show the settings in force, and where each came from",
           "  kerndock config --config deploy.toml",
           [&] { return tools::describe_config(line.config()); });
  line.add("lock", "Write the SHA-256 of every plugin that a deployment admits",
           "  kerndock lock --config deploy.toml",
           [&] { return tools::lock_plugins(line.config(), lock_file); })
      .add_option("-o,--output", lock_file, "In place of the deployment's lock file");
  line.add("doctor", "Say whether a deployment can run here, and if not, why",
           "  kerndock doctor --config deploy.toml",
           [&] { return tools::diagnose(line.config()); });
}

}  // namespace

void add_operating_commands(CommandLine& line) {
  add_cache(line);
  add_deployment(line);
}

}  // namespace kerndock::cli
