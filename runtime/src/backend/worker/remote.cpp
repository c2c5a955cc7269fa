#include "backend/worker/remote.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include "backend/global.hpp"
#include "backend/worker/answers.hpp"
#include "backend/worker/mixed_queue.hpp"

namespace kerndock::backend::worker {

class RemotePlugin::Library : public Kept {
 public:
  Library(std::shared_ptr<Worker> keeper, image::Image unopened)
      : Kept(std::move(keeper)), file(std::move(unopened)) {
    with_context("can't load " + file.source, [&] {
      worker->ask<news::Nothing>([&](const Process& process) { send_to(process, true); });
    });
  }

  void send_to(const Process& process, bool wants_answer = false) const {
    if (!is_new_to(process)) return;
    worker->send(request::OpenLibrary{id, file.source, file.data},
                 Errand::doing(Errand::Kind::loading, "opening its library"), wants_answer);
    note_sent_to(process);
  }

  const image::Image file;
};

namespace {

class RemoteModule final : public Module, public Kept {
 public:
  /// What the host has set it to stays, for the next process.
  struct Variable : Kept {
    using Kept::Kept;

    std::size_t size = 0;
    std::optional<std::string> value;
  };

  RemoteModule(std::shared_ptr<Worker> keeper, request::LoadModule request,
               std::vector<std::shared_ptr<RemotePlugin::Library>> libraries)
      : Kept(std::move(keeper)), request_(std::move(request)), libraries_(std::move(libraries)) {
    request_.id = id;
    worker->ask([&](const Process& process) { send_to(process, true); },
                [&](std::string_view answer) { loaded_ = read_loaded(answer); });
  }

  [[nodiscard]] bool is_host_code() const { return request_.is_host_code; }

  void send_to(const Process& process, bool wants_answer = false) const {
    if (is_new_to(process)) {
      for (const auto& library : libraries_) library->send_to(process);
      worker->send(request_, loading(), wants_answer);
      note_sent_to(process);
    }
    for (const auto& [symbol, variable] : variables_) {
      if (!variable->is_new_to(process)) continue;
      worker->send(request::FindGlobal{variable->id, id, symbol, symbol}, loading());
      if (variable->value) {
        worker->send(request::WriteGlobal{variable->id, *variable->value}, loading());
      }
      variable->note_sent_to(process);
    }
  }

  static Errand loading() { return Errand::doing(Errand::Kind::upkeep, "loading its code"); }

  [[nodiscard]] const image::Image& image() const override { return loaded_.image; }
  [[nodiscard]] bool has_writable_globals() const override { return loaded_.has_writable_globals; }
  std::unique_ptr<Function> function(const image::Symbol& symbol, const std::string& name,
                                     bool with_parameters) override;
  std::unique_ptr<Global> global(const image::Symbol& symbol) override;

 private:
  request::LoadModule request_;
  std::vector<std::shared_ptr<RemotePlugin::Library>> libraries_;
  news::Loaded loaded_;
  std::map<std::string, std::unique_ptr<Variable>> variables_;
};

class RemoteFunction final : public IsolatedFunction {
 public:
  RemoteFunction(const RemoteModule& module, const image::Symbol& symbol, const std::string& kernel)
      : module_(module),
        kept_(module.worker),
        symbol_(symbol.name),
        shared_name_(std::make_shared<const std::string>(kernel)) {
    name = kernel;
    news::Found found;
    worker().ask([&](const Process& process) { send_to(process, true); },
                 [&](std::string_view answer) { found = read_found(answer); });
    limits = found.limits;
    parameter_sizes = std::move(found.parameter_sizes);
    parameter_offsets = std::move(found.parameter_offsets);
  }

  [[nodiscard]] Worker& worker() const override { return *kept_.worker; }

  [[nodiscard]] Errand errand(std::uint64_t queue) const override {
    return {module_.is_host_code() ? Errand::Kind::host_code : Errand::Kind::launch, shared_name_,
            queue};
  }

  Ticket send_run(const Process& process, const KernelLaunch& launch, std::uint64_t queue,
                  std::span<const std::uint64_t> counts) const override {
    if (kept_.is_new_to(process)) send_to(process, false);
    run_.function = kept_.id;
    run_.geometry = launch.geometry;
    run_.slots.clear();
    for (const std::uint32_t size : parameter_sizes) {
      run_.slots.emplace_back(static_cast<const char*>(launch.slots[run_.slots.size()]), size);
    }
    run_.textures = *launch.unmade_textures;
    run_.counts.assign(counts.begin(), counts.end());
    return worker().send(run_, errand(queue), module_.is_host_code());
  }

  /// The worker readies it before each launch, so this is only for the refusal.
  void prepare_for(const schema::Geometry& geometry) const override {
    if (geometry.cooperative) std::ignore = prepare(geometry);
  }

  [[nodiscard]] int resident_blocks(int threads, std::size_t shared) const override {
    return prepare({.grid = {1, 1, 1},
                    .block = {static_cast<std::uint32_t>(threads), 1, 1},
                    .shared = static_cast<std::uint32_t>(shared)});
  }

 private:
  void send_to(const Process& process, bool wants_answer) const {
    module_.send_to(process);
    worker().send(request::FindFunction{kept_.id, module_.id, symbol_, name},
                  RemoteModule::loading(), wants_answer);
    kept_.note_sent_to(process);
  }

  [[nodiscard]] int prepare(const schema::Geometry& geometry) const {
    const int blocks = worker().ask<int>([&](const Process& process) {
      if (kept_.is_new_to(process)) send_to(process, false);
      worker().send(request::Prepare{kept_.id, geometry}, RemoteModule::loading(), true);
    });
    return std::clamp(blocks, 0, 1024);  // No device has so many.
  }

  const RemoteModule& module_;
  Kept kept_;
  std::string symbol_;
  std::shared_ptr<const std::string> shared_name_;
  mutable request::Run run_;  ///< Kept for its memory.
};

class RemoteGlobal final : public Global {
 public:
  RemoteGlobal(const RemoteModule& module, RemoteModule::Variable& variable)
      : module_(module), variable_(variable), worker_(*module.worker) {}

  [[nodiscard]] std::size_t size() const override { return variable_.size; }

  void write(Queue& queue, std::string_view bytes) override {
    MixedQueue& mixed = as_mixed(queue);
    mixed.send_to(worker_, [&](const Process& process) {
      module_.send_to(process);
      Ticket ticket = worker_.send(request::WriteGlobal{variable_.id, bytes},
                                   Errand::doing(Errand::Kind::upkeep, "setting a global"));
      variable_.value = bytes;
      return ticket;
    });
    if (mixed.is_shared()) mixed.local();
  }

  void read(Queue& queue, void* target) override {
    as_mixed(queue).turn_to(worker_);
    const auto send = [&](const Process& process) {
      module_.send_to(process);
      worker_.send(request::ReadGlobal{variable_.id},
                   Errand::doing(Errand::Kind::upkeep, "reading a global"), true);
    };
    worker_.ask(send, [&](std::string_view answer) {
      const auto bytes = wire::unpack<std::string_view>(answer);
      if (bytes.size() != size()) fail(Code::io, "the global has another size");
      std::memcpy(target, bytes.data(), bytes.size());
    });
  }

 private:
  const RemoteModule& module_;
  RemoteModule::Variable& variable_;
  Worker& worker_;
};

std::unique_ptr<Function> RemoteModule::function(const image::Symbol& symbol,
                                                 const std::string& name,
                                                 bool /*with_parameters*/) {
  return std::make_unique<RemoteFunction>(*this, symbol, name);
}

std::unique_ptr<Global> RemoteModule::global(const image::Symbol& symbol) {
  if (!variables_.contains(symbol.name)) {
    auto variable = std::make_unique<Variable>(worker);
    variable->size = worker->ask<std::size_t>([&](const Process& process) {
      send_to(process);
      worker->send(request::FindGlobal{variable->id, id, symbol.name, symbol.name}, loading(),
                   true);
      variable->note_sent_to(process);
    });
    variables_[symbol.name] = std::move(variable);
  }
  return std::make_unique<RemoteGlobal>(*this, *variables_[symbol.name]);
}

}  // namespace

std::shared_ptr<RemotePlugin::Library> RemotePlugin::library_of(const image::Image& unopened) {
  for (const std::shared_ptr<Library>& library : libraries_) {
    if (library->file.owner == unopened.owner) return library;
  }
  return libraries_.emplace_back(std::make_shared<Library>(worker_, unopened));
}

void RemotePlugin::open(std::span<const image::Image> images) {
  for (const image::Image& image : images) {
    if (image.kind == image::ImageKind::unopened) library_of(image);
  }
}

std::unique_ptr<Module> RemotePlugin::load(std::span<const image::Image> images,
                                           const std::vector<std::string>& sources,
                                           bool is_host_code) {
  request::LoadModule request{.is_host_code = is_host_code, .sources = sources};
  std::vector<std::shared_ptr<Library>> libraries;
  for (const image::Image& image : images) {
    if (image.kind == image::ImageKind::unopened) {
      request.libraries.push_back(libraries.emplace_back(library_of(image))->id);
    } else {
      request.images.push_back(image);
    }
  }
  return std::make_unique<RemoteModule>(worker_, std::move(request), std::move(libraries));
}

}  // namespace kerndock::backend::worker
