#pragma once

// An entry of a tuning file, made without a search, so that what wins doesn't depend on the clock.

#include <utility>

#include "config/tuning_file.hpp"
#include "core/internals.hpp"
#include "kerndock/runtime.hpp"
#include "manifest/space.hpp"
#include "registry/tuned_code.hpp"

namespace kerndock::test {

/// For the runtime's own device.
inline config::TunedEntry tuned_entry(const Runtime& runtime, std::string_view kernel,
                                      const schema::Choice& choice, NamedIntegers sizes) {
  const Context& context = *Internals::context_of(runtime.thread_stream());
  const registry::KernelEntry& entry = context.registry.kernel(kernel);
  const registry::Plugin& plugin = entry.plugin.plugin();
  const manifest::Space space(plugin.manifest(), entry.schema, choice.function);
  return {.kernel = entry.schema.full_name,
          .choice = choice,
          .device = context.device().info().model,
          .arch = context.device().info().target(),
          .sizes = std::move(sizes),
          .code = registry::code_sum(plugin, space.schema_for(choice.configuration))};
}

}  // namespace kerndock::test
