// Kernels and their schemas in the C API.

#include "boundary.hpp"
#include "handles.hpp"
#include "meta.hpp"
#include "values.hpp"

using namespace kerndock::c;

namespace {

using kerndock::KernelInfo;
using kerndock::ParameterInfo;

const KernelInfo* info_of(const kerndock_kernel* kernel) {
  return kernel != nullptr ? &kernel->info : nullptr;
}

const ParameterInfo* info_of(const kerndock_kernel* kernel, std::size_t index) {
  return index < kerndock_kernel_parameter_count(kernel) ? &kernel->info.parameters[index]
                                                         : nullptr;
}

const char* text_at(const kerndock_kernel* kernel, std::vector<std::string> KernelInfo::*list,
                    std::size_t index) {
  if (kernel == nullptr || index >= (kernel->info.*list).size()) return nullptr;
  return lend((kernel->info.*list)[index]);
}

}  // namespace

kerndock_kernel::kerndock_kernel(kerndock::Kernel kernel)
    : Handle(std::move(kernel)), parameters(info.parameters.size()) {
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const ParameterInfo& parameter = info.parameters[index];
    auto& [types, spelled_extents, lent] = parameters[index];
    for (const kerndock::Type type : parameter.types) types.push_back(from_type(type));
    for (const std::string& extent : parameter.extents) spelled_extents.push_back(extent.c_str());
    const int flags = (parameter.optional ? KERNDOCK_FLAG_OPTIONAL : 0) |
                      (parameter.zeroed ? KERNDOCK_FLAG_ZEROED : 0) |
                      (parameter.inferable ? KERNDOCK_FLAG_INFERABLE : 0) |
                      (parameter.texture ? KERNDOCK_FLAG_TEXTURE : 0) |
                      (parameter.tensor_map ? KERNDOCK_FLAG_TENSOR_MAP : 0) |
                      (parameter.member ? KERNDOCK_FLAG_MEMBER : 0) |
                      (parameter.by_name ? KERNDOCK_FLAG_BY_NAME : 0);
    lent = {.name = parameter.name.c_str(),
            .spelling = parameter.spelling.c_str(),
            .role = static_cast<std::uint32_t>(parameter.role),
            .flags = static_cast<std::uint32_t>(flags),
            .type_count = types.size(),
            .types = types.data(),
            .rank = spelled_extents.size(),
            .extents = spelled_extents.data()};
  }
}

kerndock_status kerndock_kernel_instance(const kerndock_kernel* kernel,
                                         kerndock_kernel** instance) {
  return create(instance, [&] { return KERNDOCK_NEED(kernel)->value.instance(); });
}

kerndock_status kerndock_kernel_has_state(const kerndock_kernel* kernel, int* has_state) {
  return guard(
      [&] { *KERNDOCK_NEED(has_state) = KERNDOCK_NEED(kernel)->value.has_state() ? 1 : 0; });
}

const char* kerndock_kernel_name(const kerndock_kernel* kernel) {
  return lend(info_of(kernel), &KernelInfo::name);
}

const char* kerndock_kernel_doc(const kerndock_kernel* kernel) {
  return lend(info_of(kernel), &KernelInfo::doc);
}

size_t kerndock_kernel_parameter_count(const kerndock_kernel* kernel) {
  return kernel != nullptr ? kernel->parameters.size() : 0;
}

const kerndock_parameter* kerndock_kernel_parameter(const kerndock_kernel* kernel, size_t index) {
  return index < kerndock_kernel_parameter_count(kernel) ? &kernel->parameters[index].lent
                                                         : nullptr;
}

const char* kerndock_kernel_extent(const kerndock_kernel* kernel, size_t index) {
  return text_at(kernel, &KernelInfo::extents, index);
}

const char* kerndock_kernel_implements(const kerndock_kernel* kernel, size_t index) {
  return text_at(kernel, &KernelInfo::implements, index);
}

const char* kerndock_kernel_step(const kerndock_kernel* kernel, size_t index) {
  return text_at(kernel, &KernelInfo::steps, index);
}

const kerndock_meta* kerndock_kernel_meta(const kerndock_kernel* kernel) {
  return lend(info_of(kernel), &KernelInfo::meta);
}

const kerndock_meta* kerndock_kernel_args(const kerndock_kernel* kernel) {
  return lend(info_of(kernel), &KernelInfo::args);
}

const char* kerndock_kernel_parameter_doc(const kerndock_kernel* kernel, size_t index) {
  return lend(info_of(kernel, index), &ParameterInfo::doc);
}

const kerndock_meta* kerndock_kernel_parameter_meta(const kerndock_kernel* kernel, size_t index) {
  return lend(info_of(kernel, index), &ParameterInfo::meta);
}

const kerndock_meta* kerndock_kernel_parameter_default(const kerndock_kernel* kernel,
                                                       size_t index) {
  return lend(info_of(kernel, index), &ParameterInfo::default_value);
}

const kerndock_meta* kerndock_kernel_parameter_min(const kerndock_kernel* kernel, size_t index) {
  return lend(info_of(kernel, index), &ParameterInfo::min);
}

const kerndock_meta* kerndock_kernel_parameter_max(const kerndock_kernel* kernel, size_t index) {
  return lend(info_of(kernel, index), &ParameterInfo::max);
}

const kerndock_meta* kerndock_kernel_parameter_choices(const kerndock_kernel* kernel,
                                                       size_t index) {
  return lend(info_of(kernel, index), &ParameterInfo::choices);
}

void kerndock_kernel_destroy(kerndock_kernel* kernel) { destroy(kernel); }
