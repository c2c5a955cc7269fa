#include "compile/link.hpp"

#include "base/installation.hpp"
#include "base/text.hpp"
#include "compile/glue.hpp"
#include "compile/toolchain.hpp"
#include "image/plugin_tables.hpp"

namespace kerndock::compile {
namespace {

std::string string_or_null(const std::string& value) {
  return value.empty() ? "0" : c_string(value);
}

/// Writes the ABI's tables in C. It leaves each image's data in the workspace, to be read in.
class TableWriter {
 public:
  explicit TableWriter(const Workspace& workspace) : workspace_(workspace) {}

  std::string write(const manifest::Manifest& manifest, const PluginContents& contents) {
    std::vector<std::string> items;
    for (const image::Image& image : contents.images) items.push_back(write_image(image));
    const std::string list = write_list("const kerndock_image* const", items);
    const std::string sources = write_section(image::sources_section, contents.sources);
    const std::string tuning = write_section(image::tuning_section, contents.tuning);
    return text(
        "#include <kerndock/plugin.h>\n{}KERNDOCK_MANIFEST(manifest, {});\n"
        "KERNDOCK_PLUGIN_ROOT static const kerndock_plugin plugin = "
        "{{sizeof(kerndock_plugin), KERNDOCK_ABI_VERSION, manifest, {}, {}, {}, {}}};\n",
        code_, c_string(manifest.source), list, items.size(), sources, tuning);
  }

  [[nodiscard]] const Command& objects() const { return objects_; }

 private:
  std::string fresh_name() { return text("kerndock_table_{}", names_++); }

  /// Returns its name, or a null.
  std::string write_section(std::string_view section, std::string_view content) {
    if (content.empty()) return "0";
    std::string name = fresh_name();
    code_ += text("__attribute__((section(\"{}\"), used)) static const char {}[] = {};\n", section,
                  name, c_string(content));
    return name;
  }

  /// Returns the array's name. C has no empty arrays, so each ends with a zero.
  std::string write_list(std::string_view type, std::span<const std::string> items) {
    std::string name = fresh_name();
    code_ += text("static {} {}[] = {{{}{}0}};\n", type, name, join(items, ", "),
                  items.empty() ? "" : ", ");
    return name;
  }

  std::string write_numbers(std::span<const std::uint32_t> numbers) {
    std::vector<std::string> items;
    for (const std::uint32_t number : numbers) items.push_back(std::to_string(number));
    return write_list("const uint32_t", items);
  }

  /// The field that says where the symbol is.
  std::string write_address(const image::Symbol& symbol, const image::Image& image) {
    const std::string& name = symbol.device_name;
    if (!symbol.absent_because.empty()) {
      return ".absent_because = " + c_string(symbol.absent_because);
    }
    if (image.is_for_gpu()) return ".device_name = " + c_string(name);
    if (image.kind == image::ImageKind::host) {
      code_ += text("kerndock_host_function {};\n", name);
      return ".host_function = " + name;
    }
    code_ += symbol.is_global() ? text("void* {}(uint64_t*);\n", name)
                                : text("kerndock_cpu_kernel {};\n", name);
    return (symbol.is_global() ? ".cpu_global = " : ".cpu_kernel = ") + name;
  }

  std::string write_outline(const image::CpuOutline& outline) {
    const auto spell = [](const std::optional<image::LaunchRules::Axes>& axes) {
      return axes ? text("{{{}, {}, {}}}", (*axes)[0], (*axes)[1], (*axes)[2]) : "{0}";
    };
    const image::LaunchRules& rules = outline.rules;
    const std::string name = fresh_name();
    code_ += text(
        "static const kerndock_cpu_outline {} = "
        "{{sizeof(kerndock_cpu_outline), {}, {}, {}, {}, {}, {:d}}};\n",
        name, outline.static_shared, spell(rules.block), spell(rules.largest_block),
        spell(rules.cluster), rules.largest_cluster.value_or(0), rules.needs_cluster);
    return "&" + name;
  }

  std::string write_symbol(const image::Symbol& symbol, const image::Image& image) {
    std::string fields = write_address(symbol, image);
    if (symbol.parameter_sizes) {
      fields += text(", .parameter_count = {}, .parameter_sizes = {}",
                     symbol.parameter_sizes->size(), write_numbers(*symbol.parameter_sizes));
    }
    if (symbol.cpu_outline) fields += ", .cpu_outline = " + write_outline(*symbol.cpu_outline);
    fields += ", .from_source_because = " + string_or_null(symbol.from_source_because);
    if (!symbol.target_alignments.empty()) {
      fields += ", .target_alignments = " + write_numbers(symbol.target_alignments);
    }
    const std::string name = fresh_name();
    code_ += text(
        "static const kerndock_symbol {} = {{.size = sizeof(kerndock_symbol), .name = {}, {}}};\n",
        name, c_string(symbol.name), fields);
    return "&" + name;
  }

  /// Returns the image's `data` and `data_size`.
  std::string write_data(const image::Image& image) {
    if (image.data.empty()) return "0, 0";
    const std::string name = fresh_name();
    if (!image.is_for_gpu()) {
      workspace_.write(objects_.emplace_back(name + ".o"), image.data);
      return "0, 0";
    }
    workspace_.write(name, image.data);
    const std::string assembly =
        text(".pushsection .rodata\n.balign 16\n{0}:\n.incbin \"{0}\"\n.byte 0\n.popsection", name);
    code_ += text("__asm__({});\nextern const char {}[] __attribute__((visibility(\"hidden\")));\n",
                  c_string(assembly), name);
    return text("{}, {}", name, image.data.size());
  }

  std::string write_image(const image::Image& image) {
    std::vector<std::string> symbols;
    for (const image::Symbol& symbol : image.symbols) {
      symbols.push_back(write_symbol(symbol, image));
    }
    const std::string list = write_list("const kerndock_symbol* const", symbols);
    const std::string data = write_data(image);
    const std::string name = fresh_name();
    code_ += text(
        "static const kerndock_image {} = {{sizeof(kerndock_image), {}, {}, {}, {}, {}, {}, "
        "{}, {}}};\n",
        name, static_cast<int>(image.kind), c_string(image.source), string_or_null(image.target),
        data, string_or_null(image.absent_because), list, symbols.size(),
        image.assembled_with ? c_string(*image.assembled_with) : "0");
    return "&" + name;
  }

  const Workspace& workspace_;
  std::string code_;
  Command objects_;
  int names_ = 0;
};

constexpr const char* exported_entry = "kerndock_plugin_entry";

/// A plugin's tables and code as one object file, `plugin.o`, in which only `entry` is global.
class PluginObject {
 public:
  PluginObject(const manifest::Manifest& manifest, const fs::path& folder,
               const PluginContents& contents, const HostTools& tools, const std::string& entry,
               std::string_view more_code = "")
      : unit_{&manifest, "the plugin " + manifest.name, manifest::SourceKind::host, {}},
        workspace_(unit_, folder) {
    TableWriter writer(workspace_);
    workspace_.write("tables.c", text("{}const kerndock_plugin* {}(void) {{ return &plugin; }}\n{}",
                                      writer.write(manifest, contents), entry, more_code));
    Command compiler = tools.compiler;
    std::erase_if(compiler, [](const std::string& word) { return word.starts_with("-std="); });
    workspace_.run(compiler + Command{"-x", "c", "-fPIC", "-I" + sdk_include_folder().native(),
                                      "-c", "tables.c", "-o", "tables.o"});
    seal_objects(Command{"tables.o"} + writer.objects(), std::span(&entry, 1), "plugin.o", tools,
                 workspace_);
  }

  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  [[nodiscard]] std::string bytes() const { return workspace_.read("plugin.o"); }

 private:
  Unit unit_;
  Workspace workspace_;
};

/// In a trace, linkers put a member's name after the archive's path, or the path in parentheses.
std::set<fs::path> archives_in(std::string_view trace) {
  std::set<fs::path> archives;
  for (const std::string_view line : split(trace, '\n')) {
    const std::size_t start = line.find('/');
    const bool is_object = line.starts_with('/') && line.ends_with(".o") && is_file(line);
    const std::size_t end = line.rfind(is_object ? ".o" : ".a");
    if (start < end && end != std::string_view::npos) {
      const fs::path archive = line.substr(start, end + 2 - start);
      if (is_file(archive)) archives.insert(archive);
    }
  }
  return archives;
}

/// GNU's linkers say where they sought a library in vain.
std::set<fs::path> misses_in(std::string_view trace) {
  constexpr std::string_view start = "ttempt to open /";
  constexpr std::string_view end = " failed";
  std::set<fs::path> misses;
  for (std::string_view line : split(trace, '\n')) {
    if (line.find(start) == std::string_view::npos || !line.ends_with(end)) continue;
    line.remove_suffix(end.size());
    misses.emplace(line.substr(line.find(start) + start.size() - 1));
  }
  // The compiler keeps from them the folders that aren't there yet.
  for (const std::string& folder : library_folders_in_environment()) {
    if (!is_folder(folder)) misses.emplace(folder);
  }
  return misses;
}

}  // namespace

Command link_arguments(const manifest::Manifest& manifest, const fs::path& folder,
                       const HostTools& tools) {
  Command arguments;
  const auto search = [&](const fs::path& libraries) {
    arguments = arguments + Command{"-L" + libraries.native(), "-rpath", libraries};
  };
  for (const std::string& library : manifest.build.link) {
    if (library.find('/') == std::string::npos) {
      arguments.push_back("-l" + library);
      continue;
    }
    const fs::path path = (folder / library).lexically_normal();
    if (path.extension() != ".a") search(path.parent_path());
    arguments.push_back(path);
  }
  if (!tools.toolkit || arguments.empty()) return arguments;
  for (const char* name : {"lib64", "lib"}) {
    if (is_folder(*tools.toolkit / name)) search(*tools.toolkit / name);
  }
  // The driver is linked against its stub, which must not be found at run time.
  const char* stubs = is_folder(*tools.toolkit / "lib64") ? "lib64/stubs" : "lib/stubs";
  arguments.push_back("-L" + (*tools.toolkit / stubs).native());
  return arguments;
}

std::string link_library(const manifest::Manifest& manifest, const fs::path& folder,
                         const PluginContents& contents, const HostTools& tools,
                         LinkerReads* reads) {
  const PluginObject object(manifest, folder, contents, tools, exported_entry);
  Command command = tools.compiler +
                    Command{"-shared", "-Wl,--as-needed", "-Wl,-z,defs", "-Wl,--exclude-libs,ALL",
                            "-o",      "plugin.so",       "plugin.o"};
  for (const std::string& argument : link_arguments(manifest, folder, tools)) {
    command = command + Command{"-Xlinker", argument};
  }
  object.workspace().run(command);
  if (reads != nullptr && !manifest.build.link.empty()) {
    // In a run of its own, so that the list never clutters an error.
    const std::string trace = object.workspace().run(command + Command{"-Wl,-t,--verbose"});
    *reads = {archives_in(trace), misses_in(trace)};
  }
  return object.workspace().read("plugin.so");
}

std::string link_object(const manifest::Manifest& manifest, const fs::path& folder,
                        const PluginContents& contents, const HostTools& tools) {
  return PluginObject(manifest, folder, contents, tools, exported_entry).bytes();
}

std::string link_static(const manifest::Manifest& manifest, const fs::path& folder,
                        const PluginContents& contents, const HostTools& tools,
                        const std::string& anchor) {
  // 101 is the earliest that programs may ask for: before any static Runtime is made.
  constexpr std::string_view announce =
      "__attribute__((constructor(101))) static void announce(void) "
      "{ kerndock_register_plugin(&plugin); }\n";
  return PluginObject(manifest, folder, contents, tools, anchor, announce).bytes();
}

}  // namespace kerndock::compile
