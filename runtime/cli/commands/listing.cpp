// The commands that show what there is to call.

#include "commands.hpp"

namespace kerndock::cli {
namespace {

void add_list(CommandLine& line) {
  auto& interface = line.keep<std::optional<std::string>>();
  line.add("list", "List the plugins and kernels on offer",
           "  kerndock list --plugins build\n"
           "  kerndock list --implements image_filter",
           [&] {
             Listing listing(line.config());
             if (interface) listing.plugins = keep_claims(listing.plugins, *interface);
             return listing;
           })
      .add_option("--implements", interface, "Only the kernels that claim this interface")
      ->type_name("NAME");
}

void add_inspect(CommandLine& line) {
  auto& options = line.keep<tools::InspectOptions>();
  CLI::App& command = line.add("inspect", "Show a schema, its images, and what each kernel needs",
                               "  kerndock inspect saxpy\n"
                               "  kerndock inspect kernels.fatbin --extract images",
                               [&] { return tools::inspect(line.config(), options); });
  command.add_option("subject", options.subject, "A kernel, a plugin, a cubin, a fatbin or PTX")
      ->required();
  command.add_flag("--ptx", options.ptx, "Print its PTX");
  command.add_option("--extract", options.extract, "Write its images to this folder");
}

}  // namespace

void add_calling_commands(CommandLine& line) {
  add_run(line);
  add_bench(line);
  add_tune(line);
  add_list(line);
  add_inspect(line);
}

}  // namespace kerndock::cli
