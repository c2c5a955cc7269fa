#include "fuzz/parsers.hpp"

#include <array>
#include <memory>
#include <stdexcept>

#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "compile/cache.hpp"
#include "compile/cpu_source.hpp"
#include "compile/draft.hpp"
#include "compile/unit.hpp"
#include "config/settings.hpp"
#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/pack.hpp"
#include "image/plugin_tables.hpp"
#include "image/ptx.hpp"
#include "image/survey.hpp"
#include "registry/lock.hpp"
#include "schema/bind.hpp"
#include "schema/manifest.hpp"
#include "tools/arrays/npy.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::test {
namespace {

void expect(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

/// For the parsers that take a path.
fs::path as_file(std::string_view bytes, const std::string& name) {
  static const TemporaryFolder folder;
  write_file(folder.path() / name, bytes);
  return folder.path() / name;
}

/// Binds a call that gives every scalar and extent by name, and leaves out the buffers.
void bind_some_call(const KernelSchema& kernel, std::int64_t value) {
  const Signature& signature = kernel.signatures.front();
  std::vector<Argument> arguments;
  for (Slot slot = slot::first_name; slot < signature.scope.size(); ++slot) {
    const Parameter* owner = signature.owner_of(slot);
    if (owner != nullptr) continue;
    arguments.push_back(Argument::scalar(type_of<std::int64_t>, &value));
    arguments.back().name = signature.scope.name(slot);
  }
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.role != Role::scalar) continue;
    arguments.push_back(Argument::scalar(type_of<std::int64_t>, &value));
    arguments.back().name = parameter.name;
  }
  static const auto call = std::make_unique<Call>();
  try {
    bind_call(kernel, {}, arguments, {132, Absent::any_buffer, &signature}, *call);
  } catch (const Error& error) {
    expect(std::string_view(error.what()).starts_with(kernel.full_name),
           "a refusal names its kernel");
  }
}

void manifest(std::string_view bytes) {
  const Manifest read = parse_manifest(std::string(bytes), "plugin.toml");
  expect(!units_of(read).empty(), "a plugin has a source");
  for (const std::int64_t value : {0L, 7L, 1L << 31, 1L << 62}) {
    bind_some_call(read.kernels.front(), value);
  }
}

/// One to a line.
void parameters(std::string_view bytes) {
  std::vector<std::string> quoted;
  for (const std::string_view line : split(bytes, '\n')) quoted.push_back(json_string(line));
  manifest(text("[plugin]\nname = 'p'\n[kernels.k]\nsource = 'k.cu'\nthreads = 1\nparams = [{}]",
                join(quoted, ",")));
}

void expression(std::string_view bytes) {
  Scope scope;
  for (const char* name : {"n", "rows", "cols"}) scope.add(name);
  const Expression read(bytes, scope);
  for (const std::int64_t value : {0L, 1L, -1L, 63L, INT64_MIN, INT64_MAX}) {
    try {
      std::ignore = read.evaluate(std::vector(scope.size(), value).data());
    } catch (const Expression::Undefined& undefined) {
      expect(!undefined.reason.empty(), "an undefined value has a reason");
    }
  }
}

void config(std::string_view bytes) {
  expect(!list_settings(Config::from_file(as_file(bytes, "deploy.toml"))).empty(),
         "a config has settings");
}

void lock(std::string_view bytes) { read_lock(as_file(bytes, "kerndock.lock")); }

void elf(std::string_view bytes) {
  const Elf library(bytes);
  std::ignore = library.symbols();
  read_manifest_section(library);
  read_tables_from_file(bytes);
}

void cubin(std::string_view bytes) {
  survey({.kind = ImageKind::cubin, .data = bytes});
  parse_cubin(bytes);
}

void fatbin(std::string_view bytes) {
  write_draft("p", "k.fatbin", draft_from_images(unpack_images(bytes, "k.fatbin")), {});
}

void ptx(std::string_view bytes) {
  for (const PtxKernel& kernel : parse_ptx(bytes).kernels) {
    expect(kernel.places().size() == kernel.parameters.size(), "each parameter has a place");
  }
  survey({.kind = ImageKind::ptx, .data = bytes});
  fatbin(bytes);
}

void npy(std::string_view bytes) {
  const Array array = parse_npy(std::string(bytes));
  const Array again = parse_npy(npy_header(array) + array.bytes);
  expect(again.bytes == array.bytes && again.layout.shape() == array.layout.shape(),
         "it reads back the same");
  convert(array, type_of<std::int16_t>);
}

void table(std::string_view bytes) {
  const Wanted wanted{type_of<double>, 1 + bytes.size() % 2};
  const Array array = parse_table(decode_text(std::string(bytes)), wanted);
  expect(array.bytes.size() == array.size() * sizeof(double), "its shape covers its values");
  const std::string csv = to_csv(array);
  try {
    expect(to_csv(parse_table(csv, wanted)) == csv, "it reads back the same");
  } catch (const Error& error) {
    expect(false, error.what());
  }
}

/// As a whole entry, and then, since no change gets past an entry's checksum, as its payload.
void cache_entry(std::string_view bytes) {
  const std::string key = sha256("");
  static const Log log(LogLevel::off);
  const Cache cache({.cache_folder = as_file(bytes, key + ".entry").parent_path()}, log);
  expect(cache.entries().size() == 1, "even a damaged entry is listed");
  read_packed_images(cache.find(key).value_or(std::string(bytes)));
}

void cuda_source(std::string_view bytes) { adapt_for_cpu(bytes, "/sdk/"); }

}  // namespace

std::span<const Parser> parsers() {
  static constexpr std::array<Parser, 13> all{{
      {"parameters", parameters},
      {"expression", expression},
      {"manifest", manifest},
      {"config", config},
      {"lock", lock},
      {"elf", elf},
      {"cubin", cubin},
      {"fatbin", fatbin},
      {"ptx", ptx},
      {"npy", npy},
      {"text", table},
      {"cache", cache_entry},
      {"source", cuda_source},
  }};
  return all;
}

}  // namespace kerndock::test
