#include "compile/cpu/object_code.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/fail.hpp"
#include "base/installation.hpp"
#include "compile/cpu/cpu_source.hpp"
#include "compile/entry_check.hpp"
#include "compile/glue.hpp"
#include "compile/includes.hpp"
#include "compile/struct_check.hpp"
#include "compile/toolchain.hpp"
#include "image/bytes.hpp"
#include "image/elf.hpp"

namespace kerndock::compile {
namespace {

/// After `object_flags`.
bool found_clang(const Workspace& workspace) {
  return workspace.read("macros").find("#define __clang__ ") != std::string::npos;
}

/// Has each integer division checked, for kerndock/cpu/division.hpp. The check for a divisor of -1
/// comes only with those of every sum and product, which would be slow. g++ adds those in a pass of
/// their own, which is left out.
Command division_checks(const Workspace& workspace) {
  Command flags{"-fsanitize=integer-divide-by-zero,signed-integer-overflow"};
  if (found_clang(workspace)) return flags;
  return flags + Command{"-fno-sanitize-recover=all", "-fdisable-tree-ubsan",
                         "-faggressive-loop-optimizations"};
}

/// Compiles preprocessed text to `glue.o`. Each check of a division keeps its file's name, and
/// where a plugin was built is no business of its users'. So only a debugger is told that.
void compile_adapted(const std::string& source, const Command& compiler,
                     const Workspace& workspace) {
  const Command files{"-c", "glue.ii", "-o", "glue.o"};
  Command flags = division_checks(workspace);
  const std::array<std::pair<std::string, std::string>, 2> folders{
      {{sdk_include_folder() / "", "<sdk>/"}, {workspace.folder() / "", "<plugin>/"}}};
  std::string hidden;
  for (const std::string_view line : split(source, '\n')) {
    std::string kept(line);
    for (const auto& [folder, alias] : folders) {
      if (!line.starts_with("# ")) break;
      kept = replace_all(kept, text("\"{}", folder), text("\"{}", alias));
    }
    hidden.append(kept).append("\n");
  }
  for (const auto& [folder, alias] : folders) {
    flags.push_back(text("-fdebug-prefix-map={}={}", alias, folder));
  }
  try {
    workspace.write("glue.ii", hidden);
    workspace.run(compiler + flags + files);
  } catch (const Error& error) {
    if (error.code() != Code::build_failed) throw;
    // For a log with the true names.
    workspace.write("glue.ii", source);
    workspace.run(compiler + Command{"-fsyntax-only", "glue.ii"});
    throw;
  }
}

/// What both kinds of source are compiled with.
Command common_flags(const Unit& unit, const HostTools& tools, Workspace& workspace,
                     const std::string& standard) {
  Command flags = object_flags(tools, workspace) + Command{standard};
  // Or else a line whose code was merged with another's can't have a breakpoint.
  if (!found_clang(workspace)) flags.emplace_back("-gstatement-frontiers");
  // Merging the ends of two branches would make their lanes look converged to `__activemask`.
  if (unit.kind == manifest::SourceKind::cuda && !found_clang(workspace)) {
    flags = flags + Command{"-fno-crossjumping", "-fno-tree-tail-merge"};
  }
  // The manifest's flags are nvcc's. These few mean the same to a host compiler.
  for (const std::string& flag : unit.manifest->build.flags) {
    const bool is_macro = (flag.starts_with("-D") || flag.starts_with("-U")) && flag.size() > 2;
    if (is_macro || flag == "-std=c++20") flags.push_back(flag);
    if (is_debug_flag(flag)) flags = flags + Command{"-g", "-Og"};
  }
  for (const fs::path& folder : search_folders(unit.manifest->build, workspace.folder())) {
    flags.push_back("-I" + folder.native());
  }
  return flags + Command{"-I" + sdk_include_folder().native()};
}

std::vector<Record> read_records(const Unit& unit, const std::string& prefix,
                                 std::string_view object) {
  const image::Elf elf(object);
  std::map<std::string, Elf64_Sym> symbols;
  for (const image::Elf::Symbol& symbol : elf.symbols()) symbols[symbol.name] = symbol.entry;
  std::vector<Record> records;
  for (std::size_t i = 0; i < unit.entries.size(); ++i) {
    const Elf64_Sym& symbol = symbols[record_name(prefix, i)];
    // A record that is all zeros takes no room in the file.
    const std::string section = elf.contents(elf.section(symbol.st_shndx));
    records.push_back(section.empty()
                          ? Record{}
                          : read_record(image::part_of(section, symbol.st_value, symbol.st_size,
                                                       "a description")));
  }
  return records;
}

/// A whole program may use the toolkit's libraries in its host code alone. This writes an empty
/// file in `left_out` for each such header that the CPU has no stand-in for, and returns their
/// names.
std::vector<std::string> leave_out_libraries(const Unit& unit, const Includes& includes,
                                             const fs::path& stand_ins,
                                             const Workspace& workspace) {
  constexpr std::array libraries{"thrust/",    "cub/",   "cuda",     "cooperative_groups/",
                                 "mma.h",      "nvtx3/", "cublas",   "cufft",
                                 "curand",     "cudnn",  "cusolver", "cusparse",
                                 "nvToolsExt", "nccl",   "npp"};
  std::vector<std::string> left_out;
  for (const std::string& name : includes.others) {
    const bool is_library = std::any_of(libraries.begin(), libraries.end(),
                                        [&](const char* start) { return name.starts_with(start); });
    if (!is_library || name.find("..") != std::string::npos || is_file(stand_ins / name)) continue;
    const auto is_users = [&](const fs::path& folder) {
      return is_file(folder / name) && !is_file(folder / "cuda_runtime.h");
    };
    if (std::ranges::any_of(search_folders(unit.manifest->build, workspace.folder()), is_users)) {
      continue;
    }
    workspace.write("left_out/" + left_out.emplace_back(name), "");
  }
  return left_out;
}

/// The user's macros, such as `T`, would spoil the stand-ins that are included after them. This
/// writes a header in `guarded` for each of those, which puts the macros aside while it is read.
void guard_stand_ins(const Unit& unit, const Includes& includes, const fs::path& stand_ins,
                     const Workspace& workspace) {
  std::set<std::string> macros = includes.macros;
  for (const std::string& define : unit.manifest->build.defines) {
    macros.emplace(manifest::macro_name(define));
  }
  for (const schema::Macro& macro : unit.macros) macros.insert(macro.name);
  std::string before = "#pragma once\n";
  std::string after;
  for (const std::string& name : macros) {
    if (!is_identifier(name) || manifest::configures_libraries(name)) continue;
    before += text(
        "#ifdef {0}\n#pragma push_macro(\"{0}\")\n#undef {0}\n#define KERNDOCK_HID_{0}\n#endif\n",
        name);
    after += text(
        "#ifdef KERNDOCK_HID_{0}\n#undef KERNDOCK_HID_{0}\n#pragma pop_macro(\"{0}\")\n#endif\n",
        name);
  }
  for (const std::string& name : includes.others) {
    if (name.find("..") != std::string::npos || name.starts_with('/')) continue;
    if (!is_file(stand_ins / name)) continue;
    workspace.write("guarded/" + name,
                    text("{}#include <kerndock/cpu/toolkit/{}>\n{}", before, name, after));
  }
}

/// Checks the entries of `glue.o`, and seals it.
ObjectCode finish(const Unit& unit, const std::string& prefix, std::span<const Record> records,
                  const HostTools& tools, const Workspace& workspace) {
  ObjectCode code;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < unit.entries.size(); ++i) {
    std::optional<image::Symbol> symbol = check_entry(unit, unit.entries[i], records[i]);
    if (!symbol) continue;
    symbol->device_name = names.emplace_back(entry_name(prefix, i));
    code.symbols.push_back(std::move(*symbol));
  }
  code.doubts = doubts_about_structs(unit, records);
  seal_objects({"glue.o"}, names, "unit.o", tools, workspace);
  code.object = workspace.read("unit.o");
  return code;
}

}  // namespace

image::Image ObjectCode::image(const Unit& unit) && {
  image::Image image{
      unit.kind == manifest::SourceKind::host ? image::ImageKind::host : image::ImageKind::cpu,
      unit.name(), target};
  image.symbols = std::move(symbols);
  image.own(std::move(object));
  return image;
}

Command object_flags(const HostTools& tools, Workspace& workspace) {
  Command flags{"-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"};
  // Source lines, for a debugger. Without the temporary folder, a build gives the same bytes again.
  flags = flags +
          Command{"-g1", "-fdebug-prefix-map=" + fs::canonical(workspace.path()).native() + "=."};
  workspace.write("empty.cpp", "");
  workspace.note_setup(
      workspace.run(tools.compiler + Command{"-v", "-E", "-dM", "empty.cpp", "-o", "macros"}));
  workspace.reads().folders.push_back(sdk_include_folder());
  if (found_clang(workspace)) return flags;
  // A unique symbol would keep the library from ever being unloaded.
  return flags + Command{"-fno-gnu-unique", "-fno-extern-tls-init"};
}

// CUDA code reinterprets memory freely, and nothing in it reads errno. Without fusing of the
// compiler's own, a result is the same on every processor. A large frame must not step over its
// stack's guard.
Command kernel_flags() {
  return {"-w",       "-fno-strict-aliasing", "-fno-math-errno",
          "-fno-plt", "-ffp-contract=off",    "-fstack-clash-protection"};
}

bool is_debug_flag(const std::string& flag) { return flag == "-G" || flag == "--device-debug"; }

void seal_objects(const Command& inputs, std::span<const std::string> kept,
                  const std::string& output, const HostTools& tools, const Workspace& workspace) {
  std::string roots;
  for (const std::string& name : kept) roots += text("-u {}\n", name);
  workspace.write("roots", roots);
  workspace.write("kept", join(kept, "\n") + "\n");
  // Without their groups, inline functions and templates can be made local like any other.
  workspace.run(tools.compiler +
                Command{"-r", "-nostdlib", "-Wl,--force-group-allocation", "-Wl,--gc-sections",
                        "-Wl,@roots", "-o", output} +
                inputs);
  workspace.run({require_program("objcopy"), "--keep-global-symbols=kept", output});
}

std::vector<Record> compile_cpu_object(const Unit& unit, const std::string& prefix,
                                       const HostTools& tools, Workspace& workspace) {
  if (!unit.linked.empty()) {
    fail(Code::build_failed,
         "it is linked with {}, and linked files reach the CPU only by way of PTX, from nvcc or "
         "NVRTC, and not from source",
         unit.linked.front());
  }
  const fs::path shim = sdk_include_folder() / "kerndock";
  const fs::path stand_ins = shim / "cpu/toolkit";
  workspace.reads().folders.push_back(stand_ins);
  const Command compiler = tools.compiler + kernel_flags() +
                           Command{"-O3", "-Iguarded", "-I" + stand_ins.native(), "-Ileft_out"} +
                           common_flags(unit, tools, workspace, "-std=c++17");
  const Includes includes =
      find_includes(Sources(workspace.folder()), unit.source, unit.manifest->build);
  const std::vector<std::string> left_out =
      leave_out_libraries(unit, includes, stand_ins, workspace);
  guard_stand_ins(unit, includes, stand_ins, workspace);
  const GlueOptions options{GlueTarget::cpu, workspace.source(), prefix};
  return compile_glue(unit, workspace.folder(), options, [&](const std::string& glue) {
    workspace.write("glue.cpp", glue);
    workspace.run(compiler + Command{"-E", "-MD", "-MF", "glue.d", "glue.cpp", "-o", "cuda.ii"});
    workspace.note_dependencies("glue.d");
    const CpuSource source = adapt_for_cpu(workspace.read("cuda.ii"), shim.native() + "/");
    try {
      compile_adapted(source.text, compiler, workspace);
    } catch (const Error& error) {
      if (error.code() != Code::build_failed) throw;
      if (!source.inline_ptx.empty()) {
        fail(Code::build_failed, "it has inline PTX, at {}", source.inline_ptx);
      }
      if (left_out.empty()) throw;
      fail(Code::build_failed, "it doesn't compile without {}, not there for the CPU\n{}",
           list_of(left_out, "or"), error.what());
    }
    return read_records(unit, prefix, workspace.read("glue.o"));
  });
}

ObjectCode compile_from_source(const Unit& unit, const std::string& prefix, const HostTools& tools,
                               Workspace& workspace) {
  const std::vector<Record> records = compile_cpu_object(unit, prefix, tools, workspace);
  // Device variables have no constructors, so any that are here are host code, and must not run.
  workspace.run({require_program("objcopy"), "-R", ".init_array*", "-R", ".fini_array*", "glue.o"});
  ObjectCode code = finish(unit, prefix, records, tools, workspace);
  // A symbol that nothing defines would otherwise keep the whole plugin from loading.
  workspace.run(tools.compiler + Command{"-shared", "-Wl,-z,defs", "unit.o", "-o", "trial.so"});
  return code;
}

ObjectCode compile_host_functions(const Unit& unit, const std::string& prefix,
                                  const HostTools& tools, Workspace& workspace) {
  Command compiler =
      tools.compiler + Command{"-O2"} + common_flags(unit, tools, workspace, "-std=c++20");
  if (tools.toolkit) {
    compiler = compiler + Command{"-idirafter", *tools.toolkit / "include"};
    workspace.reads().folders.push_back(*tools.toolkit / "include");
  }
  std::string warnings;
  const GlueOptions options{GlueTarget::host, workspace.source(), prefix};
  const std::vector<Record> records =
      compile_glue(unit, workspace.folder(), options, [&](const std::string& glue) {
        workspace.write("glue.cpp", glue);
        warnings = workspace.run(compiler +
                                 Command{"-c", "-MD", "-MF", "glue.d", "glue.cpp", "-o", "glue.o"});
        return read_records(unit, prefix, workspace.read("glue.o"));
      });
  workspace.note_dependencies("glue.d");
  ObjectCode code = finish(unit, prefix, records, tools, workspace);
  code.warnings = std::move(warnings);
  return code;
}

}  // namespace kerndock::compile
