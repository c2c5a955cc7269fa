#pragma once

// What manifests say, as Python's plain values.

#include <string>
#include <vector>

#include "gil.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::python {

/// A dict, a list, a str, a number, a bool or None.
nb::object to_plain(const Meta& meta);
nb::tuple to_strs(const std::vector<std::string>& texts);

/// Tuples of `Parameter`s, and of dicts.
nb::tuple parameters_of(const KernelInfo& kernel);
nb::tuple overloads_of(const KernelInfo& kernel);
nb::dict constants_of(const KernelInfo& kernel);
nb::object backward_name_of(const KernelInfo& kernel);

/// A `KernelInfo`, which describes a kernel and can't call it.
nb::object to_kernel_info(const KernelInfo& kernel);

/// A `Plugin` that has these `Kernel`s or `KernelInfo`s.
nb::object to_plugin(const PluginInfo& plugin, const nb::list& kernels);

}  // namespace kerndock::python
