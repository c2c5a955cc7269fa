#include "fuzz/parsers.hpp"

#include <array>
#include <memory>
#include <stdexcept>
#include <tuple>

#include "base/ed25519.hpp"
#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "bind/binding.hpp"
#include "bind/check_steps.hpp"
#include "compile/cache.hpp"
#include "compile/cpu/cpu_source.hpp"
#include "compile/directives.hpp"
#include "compile/draft/draft_images.hpp"
#include "compile/draft/draft_params.hpp"
#include "compile/draft/draft_text.hpp"
#include "compile/draft/host_launches.hpp"
#include "compile/draft/source_text.hpp"
#include "compile/draft/split_structs.hpp"
#include "compile/draft/texture_text.hpp"
#include "compile/inputs.hpp"
#include "compile/member_names.hpp"
#include "compile/unit.hpp"
#include "config/settings.hpp"
#include "fuzz/commands.hpp"
#include "fuzz/news.hpp"
#include "fuzz/pictures.hpp"
#include "fuzz/rewriting.hpp"
#include "fuzz/steps.hpp"
#include "fuzz/translation.hpp"
#include "fuzz/tuning.hpp"
#include "image/checksum.hpp"
#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/pack.hpp"
#include "image/plugin_tables.hpp"
#include "image/ptx_outline.hpp"
#include "image/survey.hpp"
#include "manifest/build_flags.hpp"
#include "manifest/manifest.hpp"
#include "manifest/space.hpp"
#include "ptx/parse.hpp"
#include "ptx/print.hpp"
#include "registry/lock.hpp"
#include "tools/arrays/npy.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::test {
namespace {

/// For the parsers that take a path.
fs::path as_file(std::string_view bytes, const std::string& name) {
  static const TemporaryFolder folder;
  write_file(folder.path() / name, bytes);
  return folder.path() / name;
}

/// Binds a call that gives every scalar and extent by name, and leaves out the buffers.
void bind_some_call(const schema::KernelSchema& kernel, std::int64_t value) {
  const schema::Signature& signature = kernel.signatures.front();
  std::vector<Argument> arguments;
  for (schema::Slot slot = schema::slot::first_name; slot < signature.scope.size(); ++slot) {
    const schema::Parameter* owner = signature.owner_of(slot);
    if (owner != nullptr) continue;
    arguments.push_back(Argument::scalar(type_of<std::int64_t>, &value));
    arguments.back().name = signature.scope.name(slot);
  }
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.role != Role::scalar) continue;
    arguments.push_back(Argument::scalar(type_of<std::int64_t>, &value));
    arguments.back().name = parameter.name;
  }
  try {
    bind::bind_call(kernel, {}, arguments, {132, bind::Absent::any_buffer, &signature});
  } catch (const Error& error) {
    expect(std::string_view(error.what()).starts_with(kernel.full_name),
           "a refusal names its kernel");
  }
}

void manifest(std::string_view bytes) {
  const manifest::Manifest read = manifest::parse_manifest(std::string(bytes), "plugin.toml");
  expect(!compile::units_of(read).empty() || read.kernels.front().has_steps(),
         "a kernel has a source or steps");
  bind::check_own_steps(read);
  for (const std::int64_t value : {0L, 7L, 1L << 31, 1L << 62}) {
    bind_some_call(read.kernels.front(), value);
  }
  const schema::KernelSchema& kernel = read.kernels.back();
  if (kernel.constants.empty()) return;
  const manifest::Space space(read, kernel, kernel.signatures[0].variants[0].symbol);
  expect(space.admitted("").size() <= space.size(), "conditions only rule configurations out");
  const manifest::Manifest last = space.manifest_for({space.at(space.size() - 1)});
  expect(compile::units_of(last).front().source == manifest::file_of(kernel.sources.front()),
         "a configuration is of its kernel's file");
}

/// One to a line, as are a struct's brackets.
void parameters(std::string_view bytes) {
  std::string list;
  for (const std::string_view line : split(bytes, '\n')) {
    list += line == "[" || line == "]" ? std::string(line) : json_string(line);
    if (line != "[") list += ',';
  }
  manifest(
      text("[plugin]\nname = 'p'\n[kernels.k]\nsource = 'k.cu'\nthreads = 1\nparams = [{}]", list));
}

void expression(std::string_view bytes) {
  schema::Scope scope;
  for (const char* name : {"n", "rows", "cols"}) scope.add(name);
  const schema::Expression read(bytes, scope);
  for (const std::int64_t value : {0L, 1L, -1L, 63L, INT64_MIN, INT64_MAX}) {
    try {
      std::ignore = read.evaluate(std::vector(scope.size(), value).data());
    } catch (const schema::Expression::Undefined& undefined) {
      expect(!undefined.reason.empty(), "an undefined value has a reason");
    }
  }
}

void config(std::string_view bytes) {
  expect(!config::list_settings(Config::from_file(as_file(bytes, "deploy.toml"))).empty(),
         "a config has settings");
}

void lock(std::string_view bytes) { registry::read_lock(as_file(bytes, "kerndock.lock")); }

void version_range(std::string_view bytes) {
  if (manifest::Version::parse(bytes)) {
    expect(manifest::VersionRange(bytes).admits(bytes), "a version is in the range that it spells");
  }
  expect(!manifest::VersionRange(bytes).admits("none"), "only versions are in a range");
}

void public_keys(std::string_view bytes) {
  for (const PublicKey& key : PublicKey::parse(std::string(bytes))) {
    expect(key.bytes.size() == 32, "a key is whole");
  }
}

void elf(std::string_view bytes) {
  const image::Elf library(bytes);
  std::ignore = library.symbols();
  image::read_manifest_section(library);
  image::read_tables_from_file(bytes);
  const std::string summed = image::with_checksum(bytes);
  expect(image::with_checksum(summed) == summed, "a checksum takes the place of the last");
  image::verify_checksum(ByteSource::of(bytes));
}

void cubin(std::string_view bytes) {
  image::survey({.kind = image::ImageKind::cubin, .data = bytes});
  image::parse_cubin(bytes);
}

void fatbin(std::string_view bytes) {
  compile::write_draft("p", "k.fatbin",
                       compile::draft_from_images(image::unpack_images(bytes, "k.fatbin")), {});
}

/// Runs what must not refuse its input.
template <class Action>
auto surely(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw std::logic_error(error.what());
  }
}

void ptx_text(std::string_view bytes) {
  image::survey({.kind = image::ImageKind::ptx, .data = bytes});
  const ptx::Module module = ptx::parse(bytes);
  expect(surely([&] { return ptx::parse(ptx::print(module)); }) == module,
         "what is printed reads back the same");

  const ptx::Module outline = surely([&] { return ptx::parse_declarations(bytes); });
  const std::vector<const ptx::Function*> kernels = module.kernels();
  const std::vector<const ptx::Function*> outlined = outline.kernels();
  expect(kernels.size() == outlined.size(), "the declarations alone have every kernel");
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    expect(image::places_of(*kernels[i]) == image::places_of(*outlined[i]),
           "the declarations alone give each parameter the same place");
  }
  fatbin(bytes);

  constexpr std::int64_t steps = 100'000;
  const std::vector<image::Image> images = image::unpack_images(bytes, "k.ptx");
  for (compile::DraftKernel& kernel : compile::draft_from_images(images)) {
    kernel.inferred = surely([&] {
      return compile::infer_schema(module, *module.find_function(kernel.symbol),
                                   compile::typed_parameters(kernel), kernel.rules, steps);
    });
    expect(kernel.inferred.is_loose() != kernel.inferred.loose_because.empty(),
           "a kernel has a schema, or a reason why not");
    kernel.inferred = {};
    surely([&] { compile::draft_formals({&kernel, 1}, {}); });
    compile::write_params(kernel);
    compile::split_structs(*module.find_function(kernel.symbol), kernel.formals);
  }
}

void npy(std::string_view bytes) {
  const tools::Array array = tools::parse_npy(std::string(bytes));
  const tools::Array again = tools::parse_npy(tools::npy_header(array) + array.bytes);
  expect(again.bytes == array.bytes && again.layout.shape() == array.layout.shape(),
         "it reads back the same");
  tools::convert(array, type_of<std::int16_t>);
}

void table(std::string_view bytes) {
  const tools::Wanted wanted{type_of<double>, 1 + bytes.size() % 2};
  const tools::Array array = tools::parse_table(decode_text(std::string(bytes)), wanted);
  expect(array.bytes.size() == array.size() * sizeof(double), "its shape covers its values");
  const std::string csv = tools::to_csv(array);
  try {
    expect(tools::to_csv(tools::parse_table(csv, wanted)) == csv, "it reads back the same");
  } catch (const Error& error) {
    expect(false, error.what());
  }
}

/// As a whole entry, and then, since no change gets past an entry's checksum, as its payload.
void cache_entry(std::string_view bytes) {
  const std::string key = sha256("");
  static const Log log(LogLevel::off);
  const compile::Cache cache({.cache_folder = as_file(bytes, key + ".entry").parent_path()}, log);
  expect(cache.entries().size() == 1, "even a damaged entry is listed");
  image::read_packed_images(cache.find(key).value_or(std::string(bytes)));
}

void cuda_source(std::string_view bytes) {
  const std::string source(bytes);
  for (const std::string& name : compile::member_names({}, {&source, 1})) {
    expect(is_identifier(name), "only a name goes into the glue");
  }
  compile::read_texture_text({&source, 1});
  compile::adapt_for_cpu(bytes, "/sdk/");
}

void drafted_source(std::string_view bytes) {
  compile::SourceText source;
  source.read(bytes);
  for (const compile::WrittenKernel& kernel : source.kernels) {
    expect(!kernel.name.empty(), "a kernel has a name");
    std::ignore = source.words_reached_from(kernel.name);
  }
  compile::mark_launches(bytes);
}

void host_assembly(std::string_view bytes) {
  for (const compile::HostLaunch& launch : compile::HostLaunches(bytes).of("_Z1kPf")) {
    const std::int64_t threads = launch.block ? image::LaunchRules::product(*launch.block) : 1;
    expect(threads >= 1 && threads <= 1024, "a launch's block is one that a device takes");
  }
}

void directives(std::string_view bytes) {
  const std::string source = compile::clean_source(std::string(bytes));
  for (const compile::HeaderName& header : compile::read_directives(source).headers) {
    expect(header.offset == std::string::npos ||
               source.compare(header.offset + 1, header.name.size(), header.name) == 0,
           "a header's name is where it is said to be");
  }
}

/// With no slashes, so that it reads nothing of this machine.
void inputs(std::string_view bytes) {
  const compile::Sources::Files files{{"k.cu", ""}};
  const bool holds =
      compile::inputs_hold(replace_all(bytes, "/", ""), compile::Sources(files, "memory"));
  expect(!holds || bytes.find('\n') != std::string_view::npos, "an empty list never holds");
}

/// One to a line.
void flags(std::string_view bytes) {
  manifest::BuildSettings build;
  manifest::FlagSorter sorter(build);
  for (const std::string_view line : split(bytes, '\n')) sorter.add(std::string(line));
  sorter.finish();
  expect((join(build.flags, "") + join(build.pre_include, "")).find_first_of("\"'`$\\;&|<>()") ==
             std::string::npos,
         "no flag holds what a shell would act on");
  for (const std::string& define : build.defines) {
    expect(manifest::is_define(define), "a define stays on its line");
  }
}

}  // namespace

std::span<const Parser> parsers() {
  static constexpr std::array<Parser, 31> all{{
      {"parameters", parameters},
      {"expression", expression},
      {"manifest", manifest},
      {"steps", read_steps},
      {"config", config},
      {"lock", lock},
      {"version", version_range},
      {"key", public_keys},
      {"elf", elf},
      {"cubin", cubin},
      {"fatbin", fatbin},
      {"ptx", ptx_text},
      {"translation", translate_ptx},
      {"linking", link_ptx},
      {"rewriting", rewrite_ptx},
      {"npy", npy},
      {"png", read_png},
      {"pnm", read_pnm},
      {"text", table},
      {"cache", cache_entry},
      {"source", cuda_source},
      {"draft", drafted_source},
      {"launches", host_assembly},
      {"directives", directives},
      {"inputs", inputs},
      {"flags", flags},
      {"command", read_command},
      {"news", read_news},
      {"tuning", read_tuning},
      {"shapes", read_shapes},
      {"embedded", read_embedded},
  }};
  return all;
}

}  // namespace kerndock::test
