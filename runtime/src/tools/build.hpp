#pragma once

// `kerndock build`: compiling a plugin's folder into a library or an object.

#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/progress.hpp"

namespace kerndock::tools {

struct BuildOptions {
  enum class Form {
    library,        ///< `NAME.so`.
    object,         ///< `NAME.o`, for a build system to link into that library.
    static_object,  ///< `NAME.o`, to go inside an executable.
  };

  /// A plugin's folder, or its manifest.
  fs::path plugin;
  fs::path output_folder;
  /// The output's name without its extension. Empty for the plugin's own.
  std::string name;
  Form form = Form::library;
  /// These replace the manifest's `archs`.
  std::vector<std::string> archs;
  /// These stand where neither names any.
  std::vector<std::string> default_archs;
  /// Leaves out GPU code even if there is an nvcc.
  bool cpu_only = false;
  /// Empty to have them looked for. The host compiler may be a line, such as `ccache g++`.
  std::string nvcc;
  std::string host_compiler;
  /// A tuning file, whose entries for the plugin are built in. Empty for none.
  fs::path tuning;
  /// Where to write a make rule with every file that was read. Empty for none.
  fs::path depfile;
  Progress::Listener progress;
};

struct BuildReport {
  std::string plugin;
  fs::path file;
  /// What the plugin holds: `sm_90 cubin`, `CPU code`.
  std::vector<std::string> contents;
  std::vector<std::string> warnings;
};

/// Compiles a plugin's files side by side, checks the schemas against them, and links it. A failure
/// leaves any earlier output as it was. Beside an object file it writes `NAME.link`, with arguments
/// for the linker.
BuildReport build_plugin(const BuildOptions& options);

}  // namespace kerndock::tools
