// The rig on the fake driver. Its memory is the host's, and its assembler gives back the PTX; so
// each launch can be run, by translating that for the CPU. The PTX is also shown to a real
// assembler.

#include <sched.h>

#include <cstdlib>
#include <map>

#include "base/installation.hpp"
#include "base/text.hpp"
#include "fake_driver/fake_driver.hpp"
#include "graph_compiler/rig.hpp"
#include "image/plugin_tables.hpp"
#include "ptx/parse.hpp"
#include "ptx/print.hpp"
#include "ptx/rewrite/excerpt.hpp"

namespace kerndock::test {
namespace {

class Translator {
 public:
  Translator() {
    const fs::path bundled = bundled_plugin_folder();
    for (const fs::path& plugin :
         {fs::path(KERNDOCK_CHAINS), bundled / "blas.so", bundled / "examples.so"}) {
      for (const image::Image& image : image::read_tables_from_file(read_file(plugin)).images) {
        if (image.kind == image::ImageKind::ptx) built_.push_back(ptx::parse(image.data));
      }
    }
  }

  FakeDriver::Places places_of(const char* image, const std::string& kernel) {
    FakeDriver::Places places;
    std::size_t end = 0;
    const ptx::Excerpt code = find(image, kernel);
    for (const ptx::Variable& parameter : code.kernel().parameters) {
      end += -end % parameter.alignment();
      places.emplace_back(std::exchange(end, end + parameter.size()), parameter.size());
    }
    return places;
  }

  void run(const FakeDriver::Work& launch) {
    ptx::Excerpt code = find(launch.image, launch.kernel);
    // One struct has all the parameters, since a schema may have only so many.
    std::string values;
    const FakeDriver::Places places = places_of(launch.image, launch.kernel);
    for (std::size_t i = 0; i < places.size(); ++i) {
      values.resize(places[i].first);
      values += launch.parameters[i];
    }
    values.resize(values.size() + -values.size() % 8);
    pack_parameters(code, places, values.size());

    const std::string source = ptx::print(code.module);
    if (!kernels_.contains(source)) kernels_[source] = add(source, values.size());
    const auto [gx, gy, gz] = launch.grid;
    const auto [bx, by, bz] = launch.block;
    const auto size = static_cast<std::uint32_t>(values.size());
    const Argument all = Argument::scalar({Element::bytes, 1, size}, values.data());
    stream_.dispatch_list(kernels_[source], {{gx, gy, gz}, {bx, by, bz}, launch.shared}, {&all, 1});
  }

  void assemble(const std::string& source) const {
    box_.write("rewritten.ptx", source);
    const Result result = box_.run({KERNDOCK_NVCC, "-cubin", "-arch=sm_90", "rewritten.ptx"});
    if (result.status != 0) throw std::runtime_error(result.err + source);
  }

 private:
  /// A kernel that only overlaps is run as its original is, which saves compiling it.
  ptx::Excerpt find(const char* image, const std::string& kernel) {
    const auto any = [](const ptx::Variable& /*variable*/) { return true; };
    for (const ptx::Module& module : built_) {
      if (module.find_function(kernel) != nullptr) return ptx::excerpt_of(module, kernel, any);
    }
    return {ptx::parse(image)};
  }

  static void pack_parameters(ptx::Excerpt& code, const FakeDriver::Places& places,
                              std::size_t size) {
    ptx::Function& kernel = code.kernel();
    std::map<std::string, std::size_t> offsets;
    for (std::size_t i = 0; i < places.size(); ++i) {
      offsets[kernel.parameters[i].name] = places[i].first;
    }
    const std::function<void(ptx::Operand&)> redirect = [&](ptx::Operand& operand) {
      std::ranges::for_each(operand.items, redirect);
      if (!offsets.contains(operand.name)) return;
      operand.offset += static_cast<std::int64_t>(offsets[operand.name]);
      operand.name = "all_parameters";
    };
    for (ptx::Statement& statement : kernel.body.value()) {
      auto* instruction = std::get_if<ptx::Instruction>(&statement);
      if (instruction != nullptr) std::ranges::for_each(instruction->operands, redirect);
    }
    kernel.name = "launched";
    kernel.parameters = {{.space = ptx::Space::param,
                          .name = "all_parameters",
                          .type = "b8",
                          .stated_alignment = 8,
                          .extents = {size}}};
  }

  Kernel add(const std::string& source, std::size_t size) {
    return cpu_
        .add_source(text("plugin = {{ name = 'p{}', version = '1' }}\n"
                         "kernels.launched = {{ source = 'k.ptx', params = ['bytes<{}> all'] }}",
                         kernels_.size(), size),
                    {{"k.ptx", source}})
        .front();
  }

  Sandbox box_;
  std::vector<ptx::Module> built_;
  Runtime cpu_{Config::from_environment()};
  Stream stream_ = cpu_.stream();
  std::map<std::string, Kernel> kernels_;
};

}  // namespace

const bool is_real_gpu = false;

void set_up_driver() {
#ifdef __SANITIZE_THREAD__
  // The fake driver hides its ordering from the sanitizer, so a thread that a launch started would
  // seem to race. With one core, the CPU starts none.
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
#endif
  setenv("FAKE_DRIVER_VERSION", std::to_string(CUDA_VERSION).c_str(), 1);
  static Translator translator;
  FakeDriver& fake = fake_driver();
  fake.parameters_of = std::bind_front(&Translator::places_of, &translator);
  fake.run = std::bind_front(&Translator::run, &translator);
  fake.assemble = std::bind_front(&Translator::assemble, &translator);
}

}  // namespace kerndock::test
