#pragma once

// What compiles for a GPU, and what comes of it.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compile/description.hpp"
#include "compile/gpu/nvcc.hpp"
#include "compile/gpu/nvrtc.hpp"
#include "compile/inputs.hpp"
#include "image/target.hpp"

namespace kerndock::compile {

using GpuCompiler = std::variant<Nvcc, NvrtcFiles>;

/// A kernel or a variable of one of the files that are linked.
struct LinkedSymbol {
  std::string symbol;  ///< As it is after linking.
  std::string file;
  bool is_private = false;
};

/// One unit, compiled for one architecture.
struct GpuCode {
  image::Target target;
  std::string ptx;
  std::string cubin;
  /// For each entry: what it takes, and the name that the driver will know it by.
  std::vector<Record> records;
  std::vector<std::string> names;
  std::string warnings;
  CompilerReads reads;
  /// The cubin has code of libcudadevrt's. The PTX lacks that, so no driver could load it.
  bool has_device_runtime = false;
  /// In the order of the files. There are none unless it was linked.
  std::vector<LinkedSymbol> definitions{};
  /// The assembler's flags, if the cubin was assembled from just that PTX.
  std::optional<std::string> assembled_with{};
};

/// The CPU needs no cubin, and has its errors point at lines.
enum class Purpose { gpu, cpu };

}  // namespace kerndock::compile
