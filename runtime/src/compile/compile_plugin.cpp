#include "compile/compile_plugin.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "base/system.hpp"
#include "base/worker_pool.hpp"
#include "compile/cpu/cpu_code.hpp"
#include "compile/gpu/prebuilt.hpp"
#include "compile/gpu/undefined.hpp"
#include "compile/includes.hpp"
#include "compile/struct_check.hpp"
#include "ptx/rewrite/overlap.hpp"

namespace kerndock::compile {
namespace {

/// One run of a compiler on one unit, and what came of it.
struct CompilerTask {
  const Unit* unit;
  image::ImageKind kind;
  image::Target target{};

  /// A GPU's are its cubin and its PTX.
  std::vector<image::Image> images{};
  /// The compiler's refusal, where the plugin can do without this code.
  std::string failure{};
  std::string warnings{};
  /// About the schema, and so the same for most of a unit's tasks.
  std::vector<Doubt> doubts{};
  std::set<fs::path> dependencies{};
};

class Compilation {
 public:
  Compilation(const manifest::Manifest& manifest, const fs::path& folder,
              const CompileSettings& settings)
      : manifest_(manifest), folder_(folder), settings_(settings), units_(units_of(manifest)) {
    for (const TunedCode& tuned : settings.tuned) {
      for (Unit& unit : units_of(tuned.configured)) {
        const bool is_known = tuned_archs_.contains(unit.name());
        tuned_archs_[unit.name()].insert(tuned.arch);
        if (!is_known) units_.push_back(std::move(unit));
      }
    }
  }

  CompiledPlugin run() && {
    for (const Unit& unit : units_) plan(unit);
    Progress progress(settings_.progress, tasks_.size());
    WorkerPool(core_count()).run(tasks_.size(), [&](std::size_t index) {
      CompilerTask& task = tasks_[index];
      progress.begin(text("compiling {} for {}", task.unit->name(),
                          task.kind == image::ImageKind::cubin ? task.target.name() : "the CPU"));
      perform(task);
    });
    for (const Unit& unit : units_) collect(unit);
    return std::move(result_);
  }

 private:
  void plan(const Unit& unit) {
    unit.check_source_is_in(folder_);
    if (unit.kind == manifest::SourceKind::host) tasks_.push_back({&unit, image::ImageKind::host});
    bool has_ptx = unit.kind == manifest::SourceKind::cuda;
    if (is_prebuilt(unit.kind)) {
      std::vector<Doubt> doubts;
      prebuilt_[&unit] = read_prebuilt(unit, read_file(folder_ / unit.source), &doubts);
      for (const Doubt& doubt : doubts) warn(doubt.in(unit));
      has_ptx = ptx_to_translate(prebuilt_[&unit]) != nullptr;
    } else if (has_ptx) {
      for (const image::Target target : settings_.targets) {
        if (!is_wanted(unit, image::Target{target.arch}.name())) continue;
        tasks_.push_back({&unit, image::ImageKind::cubin, target});
      }
    }
    if (has_ptx && manifest_.build.cpu != false && is_wanted(unit, "cpu")) {
      tasks_.push_back({&unit, image::ImageKind::cpu});
    }
  }

  [[nodiscard]] bool is_wanted(const Unit& unit, const std::string& arch) const {
    const auto tuned = tuned_archs_.find(unit.name());
    return tuned == tuned_archs_.end() || tuned->second.contains(arch);
  }

  void perform(CompilerTask& task) const {
    try {
      task.kind == image::ImageKind::cubin ? compile_gpu(task) : compile_object(task);
    } catch (const LinkError& error) {
      // Otherwise the GPU's tasks fail the build, unless a symbol is missing only for some targets.
      if (!settings_.nvcc || is_needed(task)) throw;
      task.failure = error.what();
    } catch (const Error& error) {
      if (error.code() != Code::build_failed || is_needed(task)) throw;
      task.failure = error.what();
    }
  }

  [[nodiscard]] bool is_needed(const CompilerTask& task) const {
    if (tuned_archs_.contains(task.unit->name())) return true;
    if (task.kind == image::ImageKind::cpu) {
      return manifest_.build.cpu == true && !is_prebuilt(task.unit->kind);
    }
    return task.kind == image::ImageKind::host || settings_.every_target_needed;
  }

  void compile_gpu(CompilerTask& task) const {
    GpuCode code = compile_for_gpu(*task.unit, folder_, task.target, settings_.nvcc.value());
    task.warnings = code.warnings;
    task.doubts = doubts_about_structs(*task.unit, code.records);
    task.dependencies = code.reads.headers.value();
    task.images = images_of(*task.unit, std::move(code), task.doubts);
  }

  void compile_object(CompilerTask& task) const {
    Workspace workspace(*task.unit, folder_);
    const std::string prefix = text("kerndock_{}", task.unit - units_.data());
    ObjectCode code = task.kind == image::ImageKind::host
                          ? compile_host_functions(*task.unit, prefix, settings_.host, workspace)
                          : compile_cpu(task, prefix, workspace);
    task.warnings = code.warnings;
    task.doubts.insert(task.doubts.end(), code.doubts.begin(), code.doubts.end());
    task.dependencies.merge(workspace.reads().headers.value());
    task.images.push_back(std::move(code).image(*task.unit));
  }

  ObjectCode compile_cpu(CompilerTask& task, const std::string& prefix,
                         Workspace& workspace) const {
    const Unit& unit = *task.unit;
    if (is_prebuilt(unit.kind)) {
      return translate_for_cpu(*ptx_to_translate(prebuilt_.at(&unit)), prefix, settings_.host,
                               workspace);
    }
    const auto make_ptx = [&] {
      std::vector<std::string> archs = manifest_.build.archs;
      for (const image::Target target : settings_.targets) archs.push_back(target.name());
      GpuCode code = compile_for_gpu(unit, folder_, choose_target(archs, {image::cpu_arch}),
                                     *settings_.ptx_compiler, Purpose::cpu);
      task.dependencies = code.reads.headers ? *code.reads.headers : users_files(unit);
      workspace.reads().partners.push_back(code.reads);
      task.doubts = doubts_about_structs(unit, code.records);
      return images_of(unit, std::move(code), task.doubts).back();
    };
    ObjectCode code =
        compile_for_cpu(unit, prefix, settings_.host,
                        settings_.ptx_compiler ? PtxMaker(make_ptx) : PtxMaker(), workspace);
    for (const image::Symbol& symbol : code.symbols) {
      if (symbol.absent_because.empty() || !is_needed(task)) continue;
      fail(Code::build_failed, "{}", describe_lack(unit.source, symbol));
    }
    return code;
  }

  /// For a compiler that doesn't say what it read.
  [[nodiscard]] std::set<fs::path> users_files(const Unit& unit) const {
    std::set<fs::path> files;
    for (const fs::path& file : find_includes(Sources(folder_), unit).files) {
      files.insert(folder_ / file);
    }
    return files;
  }

  void warn(const std::string& warning) {
    auto& warnings = result_.warnings;
    if (!warning.empty() && std::count(warnings.begin(), warnings.end(), warning) == 0) {
      warnings.push_back(warning);
    }
  }

  void add_absent(const Unit& unit, image::ImageKind kind, std::string target, std::string reason) {
    result_.images.push_back({kind, unit.name(), std::move(target), {}, std::move(reason)});
  }

  void collect(const Unit& unit) {
    for (const std::string& file : unit.files()) result_.dependencies.insert(folder_ / file);
    std::vector<CompilerTask*> tasks;
    for (CompilerTask& task : tasks_) {
      if (task.unit == &unit) tasks.push_back(&task);
    }
    if (is_prebuilt(unit.kind)) {
      for (image::Image& image : prebuilt_[&unit]) {
        if (!image.absent_because.empty()) warn(unit.source + ": " + image.absent_because);
        result_.images.push_back(std::move(image));
      }
      for (CompilerTask* task : tasks) collect(*task);
      return;
    }
    check_something_compiled(tasks);
    drop_middle_ptx(tasks);
    for (CompilerTask* task : tasks) collect(*task);
    if (unit.kind == manifest::SourceKind::host) return;
    if (manifest_.build.cpu == false) {
      add_absent(unit, image::ImageKind::cpu, "", "its manifest has cpu = false");
    }
    if (!settings_.nvcc) add_absent(unit, image::ImageKind::cubin, "", "it was built without nvcc");
  }

  void collect(CompilerTask& task) {
    warn(task.warnings);
    for (const Doubt& doubt : task.doubts) warn(doubt.in(*task.unit));
    result_.dependencies.merge(task.dependencies);
    for (image::Image& image : task.images) {
      for (const image::Symbol& symbol : image.symbols) {
        warn(describe_lack(image.source, symbol));
      }
      result_.images.push_back(std::move(image));
    }
    if (task.failure.empty()) return;
    // Mending any of them should rebuild.
    result_.dependencies.merge(users_files(*task.unit));
    const std::string target = task.kind == image::ImageKind::cubin ? task.target.name() : "";
    const std::string reason = summarize_failure(task.failure, folder_);
    add_absent(*task.unit, task.kind, target, reason);
    warn(text("{} has no {} code, because {}", task.unit->source, target.empty() ? "CPU" : target,
              reason));
  }

  /// A file that nvcc refuses for every target is simply wrong. With no nvcc that can't be told
  /// from one that only a GPU could run, unless the plugin would be left with no code at all.
  void check_something_compiled(const std::vector<CompilerTask*>& tasks) const {
    const auto compiled = [](const CompilerTask& task) { return task.failure.empty(); };
    if (!settings_.nvcc) {
      const auto is_cuda = [](const Unit& unit) { return unit.kind == manifest::SourceKind::cuda; };
      if (!std::all_of(units_.begin(), units_.end(), is_cuda)) return;
      if (tasks_.empty()) {
        fail(Code::build_failed, "the manifest has cpu = false, and there is no nvcc");
      }
      if (std::none_of(tasks_.begin(), tasks_.end(), compiled)) {
        fail(Code::build_failed, "{}", tasks_.front().failure);
      }
      return;
    }
    const CompilerTask* last_failure = nullptr;
    for (const CompilerTask* task : tasks) {
      if (task->kind != image::ImageKind::cubin) continue;
      if (compiled(*task)) return;
      last_failure = task;
    }
    if (last_failure != nullptr) fail(Code::build_failed, "{}", last_failure->failure);
  }

  /// The newest PTX suits later GPUs best, and the oldest covers those between the cubins. PTX that
  /// is for one chip or family is kept only if there is no other. But wherever launches
  /// can overlap, a graph needs the PTX that a cubin was made from.
  static void drop_middle_ptx(const std::vector<CompilerTask*>& tasks) {
    std::vector<CompilerTask*> compiled;
    std::copy_if(tasks.begin(), tasks.end(), std::back_inserter(compiled),
                 [](const CompilerTask* task) {
                   return task->kind == image::ImageKind::cubin && task->failure.empty();
                 });
    const auto is_portable = [](const CompilerTask* task) {
      return task->target.reach == image::Target::Reach::portable;
    };
    std::sort(compiled.begin(), compiled.end(), [](const CompilerTask* a, const CompilerTask* b) {
      return a->target.arch < b->target.arch;
    });
    const auto oldest = std::find_if(compiled.begin(), compiled.end(), is_portable);
    if (oldest == compiled.end()) return;
    const auto newest = std::find_if(compiled.rbegin(), compiled.rend(), is_portable);
    for (CompilerTask* task : compiled) {
      const bool is_for_graphs =
          task->target.arch >= ptx::least_arch_to_overlap && task->images.back().assembled_with;
      if (task != *oldest && task != *newest && !is_for_graphs) task->images.resize(1);
    }
  }

  const manifest::Manifest& manifest_;
  const fs::path& folder_;
  const CompileSettings& settings_;
  std::vector<Unit> units_;
  std::map<std::string, std::set<std::string>> tuned_archs_;  ///< By the unit's name.
  std::map<const Unit*, std::vector<image::Image>> prebuilt_;
  std::vector<CompilerTask> tasks_;
  CompiledPlugin result_;
};

}  // namespace

CompiledPlugin compile_plugin(const manifest::Manifest& manifest, const fs::path& folder,
                              const CompileSettings& settings) {
  return Compilation(manifest, folder, settings).run();
}

}  // namespace kerndock::compile
