#include "registry/loaded_plugin.hpp"

#include "backend/plugin_library.hpp"
#include "backend/worker/mixed_queue.hpp"
#include "backend/worker/remote.hpp"
#include "base/fail.hpp"
#include "base/serial.hpp"
#include "compile/cpu/cpu_code.hpp"
#include "schema/compiled.hpp"

namespace kerndock::registry {
namespace {

const image::Symbol& find_symbol(const image::Image& image, const schema::Variant& variant) {
  if (const image::Symbol* symbol = image.find(variant.symbol)) return *symbol;
  if (variant.may_be_missing) {
    fail(Code::bad_argument, "none of its variants is for this call, and it has no other entry");
  }
  fail(Code::bad_plugin, "its {} doesn't list {}", image.label(), variant.symbol);
}

void check_parameters(const schema::Signature& signature, const backend::Function& function) {
  if (function.parameter_offsets.empty()) {
    return schema::check_parameter_sizes(signature, function.parameter_sizes);
  }
  std::vector<image::ParameterPlace> places;
  for (const std::uint32_t size : function.parameter_sizes) {
    places.push_back({function.parameter_offsets[places.size()], size});
  }
  schema::check_parameter_places(signature, places);
}

/// Null if the module doesn't list it.
std::unique_ptr<backend::Global> global_in(backend::Module& module,
                                           const manifest::GlobalSchema& global) {
  const image::Symbol* symbol = module.image().find("@" + global.name);
  if (symbol == nullptr) return nullptr;
  std::unique_ptr<backend::Global> found = module.global(*symbol);
  if (found->size() != global.bytes()) {
    fail(Code::bad_manifest, "it has {} bytes in the schema, but {} in the code", global.bytes(),
         found->size());
  }
  return found;
}

}  // namespace

/// The use of one source's code on a device.
class LoadedPlugin::Loading {
 public:
  Loading(LoadedPlugin& plugin, const std::vector<std::string>& sources, backend::Device& device)
      : source(plugin.loaded_source(sources)) {
    // A host function that loads a kernel has its worker's turn already, so that comes first.
    if (const auto* remote = plugin.remote_on(device)) turn_.emplace(remote->worker());
    lock_ = std::unique_lock(source.mutex);
  }

  LoadedSource& source;

 private:
  std::optional<backend::worker::Worker::Turn> turn_;
  std::unique_lock<ForkSafeMutex> lock_;
};

KernelEntry::KernelEntry(LoadedPlugin& owner, const schema::KernelSchema& kernel)
    : schema(kernel),
      plugin(owner),
      serial(next_serial()),
      name_hash(std::hash<std::string>()(kernel.full_name)),
      is_only_launched(kernel.is_launched() && !kernel.has_state()),
      loaded_(kernel.variant_count()),
      settled_(kernel.expects.size()) {}

void KernelEntry::warn_of_unmet(const Launch& launch) {
  using Kind = schema::Expectation::Kind;
  for (std::size_t i = 0; i < settled_.size(); ++i) {
    const auto& [kind, global] = schema.expects[i];
    const bool is_given =
        (kind == Kind::block && launch.block.axes != 0) || (kind == Kind::shared && launch.shared);
    if (is_given || settled_[i].load(std::memory_order_relaxed) || settled_[i].exchange(true)) {
      continue;
    }
    if (kind != Kind::global) {
      plugin.log_.warn(
          "{} is running with a default {}, which may not be the one that it was written for, so "
          "its results may be wrong; give that with the call, or put `{}` in its manifest and take "
          "it out of `expects`",
          schema.full_name, kind == Kind::block ? "block" : "size of dynamic shared memory",
          kind == Kind::block ? "block" : "shared");
    } else if (!plugin.host_globals_->was_given(global)) {
      plugin.log_.warn(
          "{} reads the global {}.{}, which has not been set, so its results may be wrong; set it "
          "first, with set_global or --global",
          schema.full_name, plugin.name(), global);
    }
  }
}

const Callable& KernelEntry::load(backend::Device& device, const schema::Signature& signature,
                                  const schema::Variant& variant) {
  if (schema.choice && !variant.is_left_out) {
    with_context(schema.full_name, [&] { plugin.load_with_globals(schema, device); });
  }
  const LoadedPlugin::Loading loading(plugin, schema.sources, device);
  LoadedPlugin::LoadedSource& source = loading.source;
  std::atomic<const Loaded*>& first = loaded_[variant.index];
  for (const Loaded* loaded = first; loaded != nullptr; loaded = loaded->next) {
    if (loaded->device == &device) return loaded->callable;
  }
  Callable made = with_context(schema.full_name, [&] {
    return plugin.make_callable(source, device, schema, signature, variant);
  });
  first = &source.loaded.emplace_back(Loaded{&device, first, std::move(made)});
  return source.loaded.back().callable;
}

void KernelEntry::load_all(backend::Device& device) {
  for (const schema::Signature& signature : schema.signatures) {
    for (const schema::Variant& variant : signature.variants) {
      try {
        callable(device, signature, variant);
      } catch (const Error& error) {
        if (!variant.may_be_missing || error.code() != Code::bad_argument) throw;
      }
    }
  }
}

std::set<backend::Device*> KernelEntry::devices() const {
  std::set<backend::Device*> all;
  for (const auto& first : loaded_) {
    for (const Loaded* loaded = first; loaded != nullptr; loaded = loaded->next) {
      all.insert(loaded->device);
    }
  }
  return all;
}

KernelEntry* LoadedPlugin::find(std::string_view kernel) {
  for (KernelEntry& entry : kernels_) {
    if (entry.schema.name == kernel) return &entry;
  }
  return nullptr;
}

LoadedPlugin::LoadedPlugin(std::unique_ptr<Plugin> plugin, Standing standing,
                           const compile::Jit& jit, const Log& log, std::uint32_t vintage)
    : plugin_(std::move(plugin)), standing_(standing), jit_(jit), log_(log), vintage_(vintage) {
  const manifest::Manifest& manifest = plugin_->manifest();
  kernels_.reserve(manifest.kernels.size());
  for (const schema::KernelSchema& kernel : manifest.kernels) kernels_.emplace_back(*this, kernel);
  for (const manifest::GlobalSchema& global : manifest.globals) globals_.push_back({global, *this});
}

std::shared_ptr<LoadedPlugin> LoadedPlugin::make(std::unique_ptr<Plugin> plugin, Standing standing,
                                                 const compile::Jit& jit, const Log& log,
                                                 std::uint32_t vintage) {
  auto made = std::make_shared<LoadedPlugin>(std::move(plugin), standing, jit, log, vintage);
  made->host_globals_->add_version(made);
  return made;
}

bool LoadedPlugin::is_outdated_by(const Plugin& fresh) const {
  return fresh.location() != plugin_->location() ||
         fresh.manifest().source != plugin_->manifest().source ||
         fresh.locked() != plugin_->locked() || plugin_->has_changed();
}

void LoadedPlugin::share_globals_with(LoadedPlugin& old) {
  old.host_globals_->add_version(shared_from_this());
  host_globals_ = old.host_globals_;
}

void LoadedPlugin::set_objection(std::string objection) {
  const std::lock_guard lock(sources_mutex_);
  objection_ = std::move(objection);
}

bool LoadedPlugin::is_revoked() const {
  const std::lock_guard lock(sources_mutex_);
  return !objection_.empty();
}

std::vector<image::Image> LoadedPlugin::images(std::span<const std::string> sources,
                                               const backend::DeviceInfo& device) const {
  check_is_not_revoked();
  return plugin_->images(sources, device, jit_);
}

void LoadedPlugin::check_is_not_revoked() const {
  const std::lock_guard lock(sources_mutex_);
  if (!objection_.empty()) fail(Code::bad_plugin, "can't load {}", objection_);
}

LoadedPlugin::LoadedSource& LoadedPlugin::loaded_source(const std::vector<std::string>& sources) {
  log_.forbid_in_sink("load a kernel, or use a global");
  const std::lock_guard lock(sources_mutex_);
  return sources_[sources];
}

backend::worker::RemotePlugin* LoadedPlugin::remote_on(backend::Device& device) {
  if (!plugin_->is_isolated()) return nullptr;
  const std::lock_guard lock(sources_mutex_);
  auto& remote = remotes_[&device];
  if (!remote) {
    remote = std::make_shared<backend::worker::RemotePlugin>(device.workers()->of(name()));
  }
  return remote.get();
}

void LoadedPlugin::open_as(LoadedPlugin& old) {
  const std::vector<image::Image> library = images({}, backend::DeviceInfo{});
  std::unique_lock lock(old.sources_mutex_);
  const auto remotes = old.remotes_;
  lock.unlock();
  for (const auto& [device, before] : remotes) {
    const backend::worker::Worker::Turn turn(before->worker());
    remote_on(*device)->open(library);
  }
}

backend::Module& LoadedPlugin::module_of(LoadedSource& source, backend::Device& device,
                                         const std::vector<std::string>& sources,
                                         const schema::KernelSchema* kernel) {
  std::unique_ptr<backend::Module>& module = source.modules[&device];
  if (!module) {
    std::vector<image::Image> all =
        kernel != nullptr ? images_of(*kernel, device.info()) : images(sources, device.info());
    const bool is_host_code = kernel != nullptr && kernel->host;
    backend::worker::RemotePlugin* remote = remote_on(device);
    module = remote != nullptr ? remote->load(all, sources, is_host_code) : device.load(all);
    const image::Image& image = module->image();
    for (image::Image& other : all) {
      if (other.is_origin_of(image)) source.origins[&device] = std::move(other);
    }
    log_.info("loaded the {} of {} from {}", image.label(), image.source, plugin_->location());
  }
  return *module;
}

Callable LoadedPlugin::make_callable(LoadedSource& source, backend::Device& device,
                                     const schema::KernelSchema& kernel,
                                     const schema::Signature& signature,
                                     const schema::Variant& variant) {
  Callable callable;
  if (kernel.has_steps()) return callable;
  if (variant.is_left_out) fail(Code::bad_argument, "this configuration is for another function");
  const image::Symbol* symbol = nullptr;
  if (kernel.host && !plugin_->is_isolated()) {
    if (source.host_images.empty()) source.host_images = images(kernel.sources, device.info());
    symbol = &find_symbol(backend::host_image_of(source.host_images), variant);
    backend::check_is_host_function(*symbol);
    schema::check_parameter_sizes(signature, symbol->parameter_sizes.value());
    callable.host_function = symbol->host_function;
    callable.host_code = source.host_images.front().owner;
    for (const schema::Formal& formal : signature.formals) callable.formals.push_back(&formal);
  } else {
    backend::Module& module = module_of(source, device, kernel.sources, &kernel);
    symbol = &find_symbol(module.image(), variant);
    callable.function = module.function(*symbol, kernel.full_name, true);
    check_parameters(signature, *callable.function);
    callable.isolated = backend::worker::IsolatedFunction::from(*callable.function);
    if (!symbol->from_source_because.empty()) {
      log_.warn("{}", compile::describe_lack(module.image().source, *symbol));
    }
    for (const std::uint32_t size : callable.function->parameter_sizes) {
      callable.formals.push_back(&signature.formals[callable.formals.size()].as_compiled(size));
    }
    callable.has_writable_globals = module.has_writable_globals();
    callable.image = &module.image();
    callable.symbol = symbol;
    if (callable.image->kind == image::ImageKind::ptx) callable.ptx = callable.image;
    if (source.origins.contains(&device)) callable.ptx = &source.origins.at(&device);
  }
  const std::vector<std::uint32_t>& alignments = symbol->target_alignments;
  for (std::size_t place = 0; place < std::min(alignments.size(), signature.formals.size());
       ++place) {
    const std::optional<std::uint16_t> index = signature.formals[place].parameter();
    if (!index || signature.parameters[*index].passing != schema::Passing::pointer) continue;
    if (alignments[place] > signature.parameters[*index].alignment) {
      callable.alignments.emplace_back(*index, alignments[place]);
    }
  }
  return callable;
}

void LoadedPlugin::load_with_globals(const schema::KernelSchema& configured,
                                     backend::Device& device) {
  if (!has_own_code(configured) || globals_.empty()) return;
  backend::Module& module = module_of(Loading(*this, configured.sources, device).source, device,
                                      configured.sources, &configured);
  const auto enlist = [&] {
    const std::lock_guard lock(sources_mutex_);
    return copies_.emplace(&device, &module).second;
  };
  host_globals_->add_copy(device, enlist, [&](const std::string& name) {
    const auto own = std::ranges::find(globals_, name, [](auto& each) { return each.schema.name; });
    return own != globals_.end() ? global_in(module, own->schema) : nullptr;
  });
}

std::unique_ptr<backend::Global> LoadedPlugin::global(const manifest::GlobalSchema& global,
                                                      backend::Device& device) {
  const Loading loading(*this, global.sources, device);
  return with_context(global.full_name, [&]() -> std::unique_ptr<backend::Global> {
    backend::Module& module = module_of(loading.source, device, global.sources, nullptr);
    std::vector<std::unique_ptr<backend::Global>> all;
    all.push_back(global_in(module, global));
    if (!all.front()) fail(Code::bad_plugin, "its {} doesn't list it", module.image().label());
    std::unique_lock lock(sources_mutex_);
    const auto copies = copies_;
    lock.unlock();
    for (const auto& [where, copy] : copies) {
      if (auto its = where == &device ? global_in(*copy, global) : nullptr) {
        all.push_back(std::move(its));
      }
    }
    return std::make_unique<CopiedGlobal>(std::move(all));
  });
}

const manifest::GlobalSchema* LoadedPlugin::find_like(const manifest::GlobalSchema& like) const {
  for (const GlobalEntry& global : globals_) {
    const manifest::GlobalSchema& own = global.schema;
    if (own.name == like.name && own.type == like.type && own.count == like.count) return &own;
  }
  return nullptr;
}

std::unique_ptr<backend::Global> LoadedPlugin::global_like(const manifest::GlobalSchema& like,
                                                           backend::Device& device) {
  const manifest::GlobalSchema* own = find_like(like);
  return own != nullptr ? global(*own, device) : nullptr;
}

bool LoadedPlugin::has_loaded(const manifest::GlobalSchema& like, backend::Device& device) {
  const manifest::GlobalSchema* own = find_like(like);
  if (own == nullptr) return false;
  LoadedSource& source = loaded_source(own->sources);
  const std::lock_guard lock(source.mutex);
  return source.modules[&device] != nullptr;
}

}  // namespace kerndock::registry
