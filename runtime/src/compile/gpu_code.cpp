#include "compile/gpu_code.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/fail.hpp"
#include "base/installation.hpp"
#include "compile/glue.hpp"
#include "image/ptx.hpp"

namespace kerndock {
namespace {

const PtxVariable& glue_variable(const Ptx& ptx, std::string_view name) {
  const PtxVariable* variable = ptx.find(name);
  if (variable == nullptr) fail(Code::build_failed, "the compiler left {} out of the PTX", name);
  return *variable;
}

Record record_of(const Ptx& ptx, std::size_t index) {
  const PtxVariable& variable = glue_variable(ptx, record_name("kerndock", index));
  std::string bytes;
  for (const std::string& byte : variable.initializer) {
    bytes += static_cast<char>(std::strtoul(byte.c_str(), nullptr, 0));
  }
  bytes.resize(variable.size);  // PTX leaves out the zeros at the end.
  return read_record(bytes);
}

/// ptxas compiles a kernel whose address is taken differently, with more registers. The glue's
/// addresses have done their job by now, so the kernels can be just what nvcc alone would make.
void forget_kernel_addresses(const Unit& unit, std::string& ptx) {
  std::size_t from = 0;
  for (std::size_t i = 0; i < unit.entries.size(); ++i) {
    const std::string name = entry_name("kerndock", i);
    std::size_t at = ptx.find(name + " = ", from);
    if (at == std::string::npos) at = ptx.find(name + " = ");
    if (unit.entries[i].global != nullptr || at == std::string::npos) continue;
    from = at + name.size();
    ptx.erase(from, ptx.find(';', from) - from);
  }
}

/// nvcc hands its arguments to a shell, and splits them at commas. A folder whose name would
/// suffer from that is reached through a link.
std::string safe_for_nvcc(const fs::path& folder, std::size_t index, const Workspace& workspace) {
  if (folder.native().find_first_of("\"'`$\\,\n") == std::string::npos) return folder;
  std::string link = text("include-{}", index);
  fs::create_directory_symlink(folder, workspace.path() / link);
  return link;
}

}  // namespace

Command device_flags(const Manifest& manifest) {
  const Command& flags = manifest.build.flags;
  const bool has_standard = std::any_of(flags.begin(), flags.end(), [](const std::string& flag) {
    return flag.starts_with("-std") || flag.starts_with("--std");
  });
  return has_standard ? flags : Command{"-std=c++17"} + flags;
}

std::vector<Record> read_records(const Unit& unit, std::string_view ptx) {
  const Ptx parsed = parse_ptx(ptx);
  std::vector<Record> records;
  for (std::size_t i = 0; i < unit.entries.size(); ++i) records.push_back(record_of(parsed, i));
  return records;
}

std::vector<Symbol> read_symbols(const Unit& unit, std::string_view ptx) {
  const Ptx parsed = parse_ptx(ptx);
  std::vector<Symbol> symbols;
  for (std::size_t i = 0; i < unit.entries.size(); ++i) {
    const Entry& entry = unit.entries[i];
    std::optional<Symbol> symbol = check_entry(unit, entry, record_of(parsed, i));
    if (!symbol) continue;
    const auto& address = glue_variable(parsed, entry_name("kerndock", i)).initializer;
    symbol->device_name = address.empty() ? "" : address.front();
    const auto is_it = [&](const PtxKernel& kernel) { return kernel.name == symbol->device_name; };
    if (entry.global == nullptr &&
        std::none_of(parsed.kernels.begin(), parsed.kernels.end(), is_it)) {
      unit.refuse(entry, text("{} is not a __global__ function", entry.spelling));
    }
    symbols.push_back(std::move(*symbol));
  }
  return symbols;
}

GpuCode compile_to_ptx(const Unit& unit, Target target, const fs::path& nvcc,
                       Workspace& workspace) {
  Command includes;
  std::vector<fs::path> folders = workspace.include_folders();
  folders.push_back(sdk_include_folder());
  for (const fs::path& folder : folders) {
    includes.push_back("-I" + safe_for_nvcc(folder, includes.size(), workspace));
  }

  GpuCode code;
  code.target = target;
  const std::string virtual_arch = replace_all(target.name(), "sm_", "-arch=compute_");
  compile_glue(unit, {.include = workspace.source()}, [&](const std::string& glue) {
    workspace.write("glue.cu", glue);
    // 177 is "declared but never referenced", which a static kernel that isn't listed would be.
    code.warnings = workspace.run(Command{nvcc, "-ptx", virtual_arch, "-diag-suppress=177",
                                          "-Wno-deprecated-gpu-targets", "-MD", "-MF", "glue.d",
                                          "glue.cu", "-o", "glue.ptx"} +
                                  includes + device_flags(*unit.manifest));
    code.ptx = workspace.read("glue.ptx");
    return read_records(unit, code.ptx);
  });
  workspace.note_dependencies("glue.d");
  return code;
}

GpuCode compile_with_nvcc(const Unit& unit, Target target, const fs::path& nvcc,
                          Workspace& workspace) {
  GpuCode code = compile_to_ptx(unit, target, nvcc, workspace);
  code.symbols = read_symbols(unit, code.ptx);
  forget_kernel_addresses(unit, code.ptx);
  workspace.write("glue.ptx", code.ptx);
  const std::string warnings =
      workspace.run(Command{nvcc, "-cubin", "-arch=" + target.name(), "-Wno-deprecated-gpu-targets",
                            "glue.ptx", "-o", "glue.cubin"} +
                    device_flags(*unit.manifest));
  code.warnings = trim(code.warnings + "\n" + warnings);
  code.cubin = workspace.read("glue.cubin");
  return code;
}

}  // namespace kerndock
