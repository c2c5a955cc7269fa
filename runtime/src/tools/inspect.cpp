#include "tools/inspect.hpp"

#include <algorithm>
#include <set>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "base/process.hpp"
#include "compile/toolchain.hpp"
#include "image/ptx_outline.hpp"
#include "ptx/parse.hpp"
#include "ptx/print.hpp"
#include "tools/inspect_subject.hpp"

namespace kerndock::tools {
namespace {

std::string at_lines(std::vector<image::SourceLine> lines) {
  constexpr std::size_t most = 8;
  std::sort(lines.begin(), lines.end(), [](const image::SourceLine& a, const image::SourceLine& b) {
    return std::tie(a.file, a.line) < std::tie(b.file, b.line);
  });
  std::vector<std::string> places;
  for (const image::SourceLine& line : std::span(lines).first(std::min(lines.size(), most))) {
    places.push_back(text("{}:{}", fs::path(line.file).filename().native(), line.line));
  }
  if (lines.size() > most) places.push_back(text("{} more", lines.size() - most));
  return places.empty() ? "; compile with -lineinfo to see where"
                        : ", at " + list_of(places, "and");
}

std::vector<std::string> notes_on(const image::Resources& resources) {
  std::vector<std::string> notes;
  const bool spills = resources.spill_stores + resources.spill_loads != 0;
  if (spills) {
    notes.push_back(
        text("It runs out of registers, and spills them to slow local memory ({} bytes stored, {} "
             "loaded){}. Allow it more registers, or keep fewer values live.",
             resources.spill_stores, resources.spill_loads, at_lines(resources.spill_lines)));
  }
  if (resources.local != 0 && (!spills || !resources.local_lines.empty())) {
    notes.push_back(text(
        "Each thread has {} bytes of local memory, which is as slow as global memory{}. The usual "
        "causes are an array that is indexed at run time, and a call that isn't inlined.",
        resources.local, at_lines(resources.local_lines)));
  }
  return notes;
}

class Inspection {
 public:
  explicit Inspection(Subject subject) : subject_(std::move(subject)) {}

  InspectReport run(const Config& config, const InspectOptions& options) && {
    report_.location = subject_.location;
    if (!options.extract.empty()) extract(options.extract);
    if (options.ptx) {
      report_.ptx = newest_ptx();
      return std::move(report_);
    }
    for (const image::Image& image : subject_.images) {
      report_.images.push_back(with_context(subject_.location, [&] { return examine(image); }));
    }
    add_occupancy(config);
    report_.manifest = std::move(subject_.manifest);
    report_.tuned = std::move(subject_.tuned);
    return std::move(report_);
  }

 private:
  [[nodiscard]] bool is_wanted(const image::Image& image, const std::string& function) const {
    return !subject_.is_one_kernel ||
           std::any_of(image.symbols.begin(), image.symbols.end(),
                       [&](const image::Symbol& symbol) { return symbol.device_name == function; });
  }

  [[nodiscard]] bool has_cubin(const image::Image& ptx) const {
    return std::any_of(subject_.images.begin(), subject_.images.end(),
                       [&](const image::Image& image) {
                         return image.kind == image::ImageKind::cubin &&
                                image.source == ptx.source && !image.data.empty();
                       });
  }

  /// What the toolkit's assembler makes of PTX, if there is one and it accepts it.
  std::optional<std::string> assemble(const image::Image& ptx) {
    const std::optional<fs::path> nvcc = compile::find_nvcc();
    if (!nvcc) {
      report_.warnings.emplace_back("there is no ptxas here, so PTX shows only its parameters");
      return std::nullopt;
    }
    // A toolkit drops old architectures, but still reads their PTX.
    image::Target target = image::parse_target(ptx.target);
    target.arch = std::max(target.arch, compile::default_targets(*nvcc).front().arch);
    const TemporaryFolder folder;
    write_file(folder.path() / "image.ptx", ptx.data);
    const CommandResult outcome =
        run_command({compile::toolkit_of(*nvcc) / "bin/ptxas", "-arch=" + target.name(),
                     "image.ptx", "-o", "image.cubin"},
                    folder.path());
    if (outcome.succeeded) return read_file(folder.path() / "image.cubin");
    report_.warnings.push_back(text("ptxas refuses the {}: {}", ptx.label(), trim(outcome.output)));
    return std::nullopt;
  }

  ImageReport examine(const image::Image& image) {
    ImageReport report{image, image.target, 0, {}};
    if (!image.is_for_gpu() || image.data.empty()) return report;
    std::optional<std::string> assembled;
    if (image.kind == image::ImageKind::ptx && !has_cubin(image)) assembled = assemble(image);
    if (image.kind == image::ImageKind::ptx && !assembled) {
      report.arch = replace_all(image.target, "sm_", "compute_");
      const ptx::Module module = image::outline_ptx(image.data);
      for (const ptx::Function* kernel : module.kernels()) {
        report.functions.push_back(
            {kernel->name, image::places_of(*kernel), {}, {}, {}, image::rules_of(*kernel)});
      }
    } else {
      const image::Cubin cubin = image::parse_cubin(assembled ? *assembled : image.data);
      report.arch = cubin.target.name();
      report.constant_variable_bytes = cubin.constant;
      for (const image::CubinKernel& each : cubin.kernels) {
        report.functions.push_back(
            {each.name, each.parameters, each.resources, {}, notes_on(each.resources), each.rules});
      }
    }
    std::erase_if(report.functions, [&](const auto& f) { return !is_wanted(image, f.entry); });
    return report;
  }

  /// The block and the dynamic shared memory that the schema fixes for a function, or the defaults.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> launch_of(const image::Image& image,
                                                                const std::string& function) const {
    if (!subject_.manifest) return {schema::default_block(1).x, 0};
    for (const schema::KernelSchema& kernel : subject_.manifest->kernels) {
      for (const schema::Signature& signature : kernel.signatures) {
        for (const schema::Variant& variant : signature.variants) {
          const image::Symbol* symbol = image.find(variant.symbol);
          if (symbol == nullptr || symbol->device_name != function) continue;
          const auto& fixed = variant.initial;
          const bool varies = std::any_of(
              variant.clauses.begin(), variant.clauses.end(),
              [](const schema::Clause& s) { return s.kind == schema::Clause::Kind::block; });
          return {varies ? schema::default_block(1).x : fixed[0] * fixed[1] * fixed[2],
                  fixed[schema::slot::shared]};
        }
      }
    }
    return {schema::default_block(1).x, 0};
  }

  void add_occupancy(backend::Device& device, ImageReport& report) const {
    const std::unique_ptr<backend::Module> module = device.load({&report.image, 1});
    for (FunctionReport& entry : report.functions) {
      const auto function =
          module->function({.name = "", .device_name = entry.entry}, entry.entry, false);
      const auto [wanted, shared] = launch_of(report.image, entry.entry);
      const auto block =
          static_cast<int>(entry.rules.block ? image::LaunchRules::product(*entry.rules.block)
                                             : std::min(wanted, function->limits.threads));
      const int blocks = function->resident_blocks(block, shared);
      const auto threads = static_cast<double>(blocks * schema::ceil_div(block, 32) * 32);
      entry.occupancy = {device.info().name, block, blocks, threads / device.info().threads_per_sm};
    }
  }

  /// For the images that the GPU would run, if there is one.
  void add_occupancy(const Config& config) {
    try {
      const auto device =
          backend::open_device(config.device, Log(parse_log_level(config.log_level)));
      std::set<std::string> sources;
      for (const image::Image* image :
           image::images_for_gpu(subject_.images, device->info().arch)) {
        if (!sources.insert(image->source).second) continue;
        add_occupancy(*device, report_.images[image - subject_.images.data()]);
      }
    } catch (const Error& error) {
      if (error.code() == Code::bad_config || error.code() == Code::no_device) throw;
      report_.warnings.push_back(text("occupancy is left out: {}", error.what()));
    }
  }

  /// Each source's last PTX: all of it, or just the named kernel's functions.
  [[nodiscard]] std::string newest_ptx() const {
    std::map<std::string, const image::Image*> newest;
    for (const image::Image& image : subject_.images) {
      if (image.kind == image::ImageKind::ptx) newest[image.source] = &image;
    }
    if (newest.empty()) fail(Code::not_found, "{} holds no PTX", subject_.location);
    std::string all;
    for (const auto& [source, image] : newest) {
      if (!subject_.is_one_kernel) {
        all += image->data;
        continue;
      }
      const ptx::Module module = ptx::parse(image->data);
      for (const ptx::Function* kernel : module.kernels()) {
        if (is_wanted(*image, kernel->name)) all += ptx::print(*kernel) + "\n";
      }
    }
    return all;
  }

  void extract(const fs::path& folder) {
    make_folder(folder);
    std::multiset<std::string> taken;
    for (const image::Image& image : subject_.images) {
      if (!image.is_for_gpu() || image.data.empty()) continue;
      // These names come from the file, so they may not choose where to write.
      std::string name =
          fs::path(manifest::file_of(image.source)).stem().native() + "." + image.target;
      std::replace_if(
          name.begin(), name.end(), [](char c) { return !is_name_character(c) && c != '.'; }, '_');
      const std::string_view extension = image.kind == image::ImageKind::ptx ? ".ptx" : ".cubin";
      const std::size_t copy = taken.count(*taken.insert(name + std::string(extension)));
      report_.extracted.push_back(
          folder / text("{}{}{}", name, copy > 1 ? text(".{}", copy) : "", extension));
      write_file(report_.extracted.back(), image.data);
    }
  }

  Subject subject_;
  InspectReport report_;
};

}  // namespace

InspectReport inspect(const Config& config, const InspectOptions& options) {
  return Inspection(find_subject(config, options.subject)).run(config, options);
}

}  // namespace kerndock::tools
