#include "graph/compiler/kernel_code.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/interruption.hpp"
#include "image/survey.hpp"
#include "image/toolkit.hpp"
#include "ptx/parse.hpp"

namespace kerndock::graph {
namespace {

/// Refuses the flags that ask for other code than the driver would make. Returns whether the rest
/// leave the assembler to contract as it does by default.
bool check_assembler_flags(const std::string& flags) {
  bool contracts = true;
  for (std::string_view flag : split(flags, ' ')) {
    const std::string_view spelling = flag;
    while (flag.starts_with('-')) flag.remove_prefix(1);
    const auto is_it = [&](std::string_view name) { return flag.starts_with(name); };
    if (flag == "fmad=false") {
      contracts = false;
    } else if (!flag.empty() && flag != "v" &&
               std::ranges::none_of(std::array{"verbose", "warn", "Werror", "lineinfo", "O3",
                                               "maxrregcount=", "fmad=true"},
                                    is_it)) {
      fail(Code::unsupported, "it was assembled with {:.80}, which the driver wouldn't heed",
           spelling);
    }
  }
  return contracts;
}

/// The host may set what the manifest lists, and other kernels may write any global memory.
bool may_copy(const ptx::Variable& variable, const image::Image& image) {
  if (variable.linkage == "extern" ||
      std::ranges::count(image.symbols, variable.name, &image::Symbol::device_name) != 0) {
    return false;
  }
  return variable.space == ptx::Space::constant ||
         (variable.space == ptx::Space::global &&
          image::is_never_written(variable.name, variable.size()));
}

}  // namespace

const KernelCode& KernelCodes::of(const registry::Callable& kernel) {
  if (const auto known = kernels_.find(&kernel); known != kernels_.end()) return known->second;
  check_interruption();
  try {
    return kernels_[&kernel] = read(kernel);
  } catch (const Error& error) {
    return kernels_[&kernel] = {error.what()};
  }
}

KernelCode KernelCodes::read(const registry::Callable& kernel) {
  if (kernel.ptx == nullptr) {
    fail(Code::unsupported, "it has no PTX that its cubin is known to have been made from");
  }
  const image::Image& source = *kernel.ptx;
  const bool is_from_cubin = kernel.ptx != kernel.image;
  const bool contracts = !is_from_cubin || check_assembler_flags(source.assembled_with.value());
  if (!modules_.contains(&source)) {
    if (const int toolkit = image::toolkit_of(source);
        toolkit > device_.driver_version && is_from_cubin) {
      fail(Code::unsupported, "its PTX is from CUDA {}, which is later than the driver's {}",
           image::spell_cuda_version(toolkit), device_.driver);
    }
    modules_[&source] = ptx::parse(source.data);
  }

  KernelCode code;
  code.excerpt =
      ptx::excerpt_of(modules_[&source], kernel.symbol->device_name,
                      [&](const ptx::Variable& variable) { return may_copy(variable, source); });
  if (!std::ranges::equal(code.excerpt.kernel().parameters, kernel.function->parameter_sizes, {},
                          &ptx::Variable::size)) {
    fail(Code::unsupported, "its PTX has other parameters than its cubin");
  }
  code.traits = ptx::traits_of(code.excerpt);
  if (code.traits.contraction > (contracts ? ptx::Contraction::evident : ptx::Contraction::none)) {
    fail(Code::unsupported,
         "its PTX lets the assembler choose which products are rounded, and it might choose "
         "otherwise");
  }
  return code;
}

}  // namespace kerndock::graph
