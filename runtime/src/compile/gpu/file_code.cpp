#include "compile/gpu/file_code.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/fail.hpp"
#include "base/installation.hpp"
#include "compile/glue.hpp"
#include "compile/gpu/assembler_flags.hpp"
#include "compile/gpu/clean_copies.hpp"
#include "compile/includes.hpp"
#include "compile/workspace.hpp"
#include "ptx/parse.hpp"
#include "ptx/print.hpp"

namespace kerndock::compile {
namespace {

/// A static kernel that the manifest doesn't list is "declared but never referenced".
constexpr const char* never_referenced = "-diag-suppress=177";

Record record_of(const ptx::Module& module, std::size_t index) {
  const std::string name = record_name("kerndock", index);
  const ptx::Variable* variable = module.find_variable(name);
  if (variable == nullptr) fail(Code::build_failed, "the compiler left {} out of the PTX", name);
  const ptx::Operand values = variable->initializer.value_or(ptx::Operand{});
  std::string bytes = values.kind == ptx::Operand::Kind::bytes ? values.name : "";
  for (const ptx::Operand& byte : values.items) bytes += static_cast<char>(byte.bits);
  bytes.resize(variable->size());  // PTX leaves out the zeros at the end.
  return read_record(bytes);
}

/// The `a` of `a`, `generic(a)` or `{a}`.
const std::string& name_within(const ptx::Operand& address) {
  return address.items.empty() ? address.name : name_within(address.items.front());
}

/// ptxas compiles a kernel whose address is taken differently, with more registers. The glue's
/// addresses have done their job by now, so the kernels can be just what nvcc alone would make.
std::string without_kernel_addresses(const Unit& unit, const std::string& source) {
  std::set<std::string> addresses;
  for (std::size_t i = 0; i < unit.entries.size(); ++i) {
    if (unit.entries[i].global == nullptr) addresses.insert(entry_name("kerndock", i));
  }
  try {
    ptx::Module module = ptx::parse(source);
    for (ptx::Module::Item& item : module.items) {
      auto* variable = std::get_if<ptx::Variable>(&item);
      if (variable != nullptr && addresses.contains(variable->name)) variable->initializer.reset();
    }
    return ptx::print(module);
  } catch (const Error&) {
    return source;  // Whether inline assembly is wrong is for the assembler to say.
  }
}

/// Fills in each entry's record, and its name where the PTX has its address.
void read_glue(const Unit& unit, GpuCode& code) {
  const ptx::Module module = ptx::parse_declarations(code.ptx);
  code.records.clear();
  code.names.resize(unit.entries.size());
  for (std::size_t i = 0; i < unit.entries.size(); ++i) {
    code.records.push_back(record_of(module, i));
    const ptx::Variable* address = module.find_variable(entry_name("kerndock", i));
    if (address != nullptr && address->initializer) {
      code.names[i] = name_within(*address->initializer);
    }
  }
}

GpuCode compile_with(const Nvcc& nvcc, const Unit& unit, const fs::path& folder,
                     const FileOptions& file) {
  const image::Target target = file.target;
  Workspace workspace(unit, folder);
  NvccRunner runner(nvcc, unit, file.flags, workspace);

  GpuCode code;
  code.target = target;
  const std::string virtual_arch = replace_all(target.name(), "sm_", "-arch=compute_");
  const GlueOptions glue_options{.include = workspace.source()};
  code.records = compile_glue(unit, folder, glue_options, [&](const std::string& glue) {
    workspace.write("glue.cu", glue);
    code.warnings = runner.run(Command{"-ptx", virtual_arch, never_referenced, "-MD", "-MF",
                                       "glue.d", "glue.cu", "-o", "glue.ptx"} +
                               runner.includes());
    code.ptx = workspace.read("glue.ptx");
    read_glue(unit, code);
    return code.records;
  });
  workspace.note_dependencies("glue.d");
  if (nvcc.lists_setup) runner.note_setup();
  code.reads = workspace.reads();
  if (!file.assembles) return code;

  code.ptx = without_kernel_addresses(unit, code.ptx);
  workspace.write("glue.ptx", code.ptx);
  const std::string warnings =
      runner.run({"-cubin", "-arch=" + target.name(), "glue.ptx", "-o", "glue.cubin"});
  code.warnings = trim(code.warnings + "\n" + warnings);
  code.cubin = workspace.read("glue.cubin");
  code.assembled_with = join(assembler_flags(file.flags) + assembler_flags_in_environment(), " ");
  return code;
}

/// nvcc's flags that NVRTC refuses, and has no need of.
bool is_only_for_nvcc(const std::string& flag) {
  return flag.starts_with("-O") || flag.starts_with("-Xcompiler=") ||
         flag.ends_with("extended-lambda") || flag.ends_with("expt-relaxed-constexpr");
}

/// Whether the source seems to use no textures, no surfaces and nothing of the CUDA runtime's.
/// NVRTC is a good deal quicker when it needn't declare those.
bool looks_minimal(const fs::path& file) {
  const std::string source = read_file(file);
  const std::array words{"cuda", "cub/", "cooperative", "tex1", "tex2", "tex3", "surf"};
  return std::none_of(words.begin(), words.end(),
                      [&](const char* word) { return source.find(word) != std::string::npos; });
}

GpuCode compile_with(const NvrtcFiles& nvrtc, const Unit& unit, const fs::path& folder,
                     const FileOptions& file) {
  Command options = Command{never_referenced} + file.flags;
  std::erase_if(options, is_only_for_nvcc);
  // The SDK's stand-ins for the standard headers, which NVRTC lacks, come before the toolkit's.
  CompilerReads reads{.folders = {sdk_include_folder() / "kerndock/nvrtc"}};
  reads.folders.insert(reads.folders.end(), nvrtc.include_folders.begin(),
                       nvrtc.include_folders.end());
  reads.folders.push_back(sdk_include_folder());
  std::vector<fs::path> folders = search_folders(unit.manifest->build, folder);
  folders.insert(folders.end(), reads.folders.begin(), reads.folders.end());
  for (const fs::path& path : folders) options.push_back("-I" + path.native());

  GpuCode code;
  const std::map<std::string, std::string> copies = clean_copies(unit, folder);
  const GlueOptions glue_options{GlueTarget::nvrtc, folder / unit.source};
  code.records = compile_glue(unit, folder, glue_options, [&](const std::string& glue) {
    const auto run = [&](const Command& more) {
      return run_nvrtc(nvrtc.library, glue, file.target, options + more, address_expressions(unit),
                       copies, file.assembles);
    };
    NvrtcOutput output = looks_minimal(folder / unit.source) ? run({"--minimal"}) : NvrtcOutput{};
    if (!output.succeeded) output = run({});
    if (!output.succeeded) fail_to_compile("NVRTC", unit, output.log, folders);
    code = {output.target,
            std::move(output.ptx),
            std::move(output.cubin),
            {},
            std::move(output.names),
            std::move(output.log),
            reads};
    read_glue(unit, code);
    return code.records;
  });
  if (!code.cubin.empty()) code.assembled_with = join(assembler_flags(options), " ");
  return code;
}

}  // namespace

GpuCode compile_file(const Unit& unit, const fs::path& folder, const GpuCompiler& compiler,
                     const FileOptions& options) {
  return std::visit([&](const auto& which) { return compile_with(which, unit, folder, options); },
                    compiler);
}

}  // namespace kerndock::compile
