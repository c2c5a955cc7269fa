// Both versions of the plugin are built from version.cu. Its `answer` writes the version's number
// plus the global `offset`.

#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

std::string contents_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

/// In whichever process has the plugin.
int copies_loaded(const Runtime& runtime) {
  const std::vector<WorkerReport> workers = runtime.health().workers;
  // A worker has unloaded what it was told to, by the time that it answers.
  if (!workers.empty()) std::ignore = runtime.stream().get_global<int>("hot.offset");
  const std::string process = workers.empty() ? "self" : std::to_string(workers.at(0).process_id);
  std::istringstream maps(contents_of("/proc/" + process + "/maps"));
  int count = 0;
  for (std::string line; std::getline(maps, line);) {
    count += contains(line, "r-xp") && contains(line, "memfd:hot.so") ? 1 : 0;
  }
  return count;
}

long resident_pages() {
  long size = 0;
  long resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident;
}

struct Folder {
  const fs::path path =
      fs::temp_directory_path() / ("kerndock_reload_" + std::to_string(::getpid()));
  const std::array<std::string, 2> versions{contents_of(KERNDOCK_VERSION_1),
                                            contents_of(KERNDOCK_VERSION_2)};

  Folder() { put("hot.so", versions[0]); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path); }

  /// In place, as `cp` does it.
  void put(const fs::path& name, std::string_view bytes) const {
    fs::create_directories((path / name).parent_path());
    std::ofstream(path / name) << bytes;
  }

  [[nodiscard]] Config config() const {
    Config config = Config::from_environment();
    config.plugin_paths = {path};
    config.bundled_plugins = false;
    config.log_level = "off";
    return config;
  }
};

struct Reloading : Folder {
  Runtime runtime{config()};
  Stream stream = runtime.stream();

  template <class Name>
  int ask(const Name& kernel) {
    Ints out(1);
    stream.dispatch(kernel, 0, out);
    return out[0];
  }
};

TEST_CASE_FIXTURE(Reloading,
                  "new calls get the new code and the host's globals; graphs keep the old") {
  const Kernel answer = runtime.kernel("answer");
  const Buffer<int> recorded = stream.allocate<int>(1);
  const Buffer<int> queued = stream.allocate<int>(1);
  stream.set_global("offset", 10);
  Graph graph = stream.record([&] { stream.dispatch("answer", 0, recorded); });
  CHECK(runtime.reload().replaced.empty());

  put("hot.so", versions[1]);
  CHECK(ask("answer") == 11);
  stream.dispatch(answer, 5'000'000, queued);
  CHECK(runtime.reload().replaced == Names{"hot"});
  CHECK(ask("answer") == 12);
  CHECK(ask(answer) == 12);
  stream.replay(graph);
  CHECK(stream.download(recorded) == Ints{11});
  CHECK(stream.download(queued) == Ints{11});
  CHECK(copies_loaded(runtime) == 2);
  graph = {};
  CHECK(copies_loaded(runtime) == 1);
}

TEST_CASE_FIXTURE(Reloading,
                  "a source plugin is added, follows its headers, and survives bad edits") {
  const std::string manifest =
      "plugin.name = 's'\nkernels.k = { source = 'k.cu', threads = 1, params = ['i32 unused', 'out "
      "i32 out[1]'] }";
  put("s/plugin.toml", manifest);
  put("s/k.cu",
      "#include \"v.h\"\ntemplate <class T> __device__ int get() { static T v = V; return v; "
      "}\n__global__ void k(int, int* out) { *out = get<int>(); }");
  put("s/v.h", "#define V 1");
  CHECK(runtime.reload().added == Names{"s"});
  CHECK(ask("k") == 1);
  put("s/v.h", "#define V 2");
  CHECK(runtime.reload().replaced == Names{"s"});
  CHECK(ask("k") == 2);

  const auto problem = [&](const char* name, const std::string& bytes) {
    put(name, bytes);
    const ReloadReport report = runtime.reload();
    CHECK(ask("k") == 2);
    REQUIRE(report.problems.size() == 1);
    return report.problems[0];
  };
  std::string edited = manifest;
  CHECK_MENTIONS(problem("s/v.h", "#define V oops"), "oops");
  CHECK_MENTIONS(problem("s/plugin.toml", edited.replace(edited.find("[1]"), 3, "[2]")),
                 "changes the parameters or types of s.k");
  CHECK_MENTIONS(problem("s/plugin.toml", edited.replace(edited.find(".k ="), 2, ".j")),
                 "no longer has s.k");
  CHECK_MENTIONS(problem("s/plugin.toml", manifest.substr(0, 40)), "plugin.toml:2");
  fs::remove_all(path);
  CHECK_MENTIONS(runtime.reload().problems.at(0), "is not a file or a folder");
  CHECK(ask("k") == 2);
}

TEST_CASE_FIXTURE(Reloading, "a reload may change how a kernel is given what its callers pass") {
  const auto reload_with = [&](const std::string& params) {
    put("s/plugin.toml",
        "plugin.name = 's'\nkernels.k = { source = 'k.cu', params = [" + params + "] }");
    return runtime.reload();
  };
  put("s/k.cu", "// No call has it compiled.");
  const std::string image = "'in texture f32 a[h, w]', ";
  const std::string tiles = "'in tensormap(8, min(w, 32)) f32 b[h, w]'";
  CHECK(reload_with(image + tiles).added == Names{"s"});
  CHECK(reload_with("[" + image + "'null c', 'f32 d = 1.5'], " + tiles).replaced == Names{"s"});
  CHECK(runtime.kernel("s.k").parameters()[0].member);
  CHECK(
      reload_with("'in texture(linear) f32 a[h, w]', 'in tensormap(4, 8) f32 b[h, w]'").replaced ==
      Names{"s"});
  // A pointer would refuse the strides that a texture takes.
  CHECK_MENTIONS(reload_with("'in f32 a[h, w]', " + tiles).problems.at(0),
                 "changes the parameters");
}

TEST_CASE_FIXTURE(Reloading, "eight threads dispatch through many reloads, some of them broken") {
  const int reloads = runtime.device() == "cpu" ? 1000 : 100;
  const Kernel answer = runtime.kernel("answer");
  stream.set_global("offset", 10);
  CHECK(ask(answer) == 11);
  std::atomic<int> wrong = 0;
  std::atomic<long> calls = 0;
  const auto serve = [&](const std::stop_token& stop, int id) {
    for (Ints out(1); !stop.stop_requested(); ++calls) {
      try {
        id % 2 == 0 ? runtime.dispatch("answer", 0, out) : runtime.dispatch(answer, 0, out);
        if (out[0] != 11 && out[0] != 12) ++wrong;
      } catch (const Error&) {
        ++wrong;
      }
      std::this_thread::yield();
    }
  };
  std::vector<std::jthread> threads;
  for (int id = 0; id < 8; ++id) threads.emplace_back(serve, id);

  constexpr std::size_t checksum_size = 95;  // A file that lacks only that is whole.
  long warm = 0;
  for (int round = 1, version = 0; round <= reloads; ++round) {
    while (calls <= round) std::this_thread::yield();  // So the threads keep up, however busy.
    const bool is_broken = round % 5 == 0;
    const std::string& next = versions.at(1 - version);
    put("hot.so", is_broken ? next.substr(0, round * 131 % (next.size() - checksum_size)) : next);
    const ReloadReport report = runtime.reload();
    CHECK(report.problems.size() == (is_broken ? 1 : 0));
    if (!is_broken) version = 1 - version;
    CHECK(ask(answer) == 11 + version);
    if (round == reloads / 5) warm = resident_pages();
  }
  MESSAGE(calls.load(), " calls; resident pages went from ", warm, " to ", resident_pages());
#if !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)  // Those keep memory of their own.
  CHECK(resident_pages() - warm < 250);
#endif
  threads.clear();
  CHECK(wrong == 0);
  CHECK(calls > reloads);
  CHECK(copies_loaded(runtime) == 1);
}

struct Adding : Reloading {
  /// A source plugin that is never compiled. Returns the folder that it is in.
  fs::path put_plugin(const fs::path& folder, const std::string& name, const std::string& kernel,
                      const std::string& version = "1.0.0") const {
    put(folder / name / "k.cu", "");
    put(folder / name / "plugin.toml", "plugin = { name = '" + name + "', version = '" + version +
                                           "' }\nkernels." + kernel +
                                           " = { source = 'k.cu', params = [], grid = 1 }");
    return path / folder;
  }

  Runtime with(const std::string& key, const std::string& value) const {
    Config changed = config();
    changed.set(key, value);
    return Runtime(changed);
  }
};

TEST_CASE_FIXTURE(Adding, "adding a path reloads nothing, and later reloads follow it") {
  CHECK(ask("answer") == 1);
  put("hot.so", versions[1]);
  const fs::path more = put_plugin("more", "p", "k");
  CHECK(runtime.add_path(more).added == Names{"p"});
  put_plugin("more", "p", "k", "1.1.0");
  for (const fs::path& again : {more, more / "p", path}) {
    const ReloadReport report = runtime.add_path(again);
    CHECK(report.added.size() + report.replaced.size() + report.problems.size() == 0);
  }
  CHECK(ask("answer") == 1);
  CHECK(runtime.reload().replaced == Names{"hot", "p"});
  CHECK(ask("answer") == 2);

  CHECK_REFUSED(runtime.add_path(path / "absent"), bad_config, "absent", "not a file or a folder");
  fs::remove_all(more);
  put("hot.so", versions[0]);
  const ReloadReport report = runtime.reload();
  CHECK(report.replaced == Names{"hot"});
  CHECK_MENTIONS(report.problems.at(0), "more", "not a file or a folder");
}

TEST_CASE_FIXTURE(Adding, "an added path comes last, and is under the deployment's rules") {
  const fs::path first = put_plugin("b", "p", "k");
  const fs::path higher = put_plugin("a", "p", "k", "2.0.0");
  runtime.add_path(first);
  CHECK_MENTIONS(runtime.add_path(higher).problems.at(0), "using version 1.0.0");
  CHECK(runtime.reload().replaced.empty());

  const Runtime by_version = with("plugins.versions.p", "*");
  by_version.add_path(first);
  CHECK(by_version.add_path(higher).replaced == Names{"p"});
  CHECK(with("plugins.deny", "p").add_path(first).added.empty());
  put("lock", "version = 1\n[plugins]");
  const Runtime locked = with("plugins.lock", path / "lock");
  CHECK_MENTIONS(locked.add_path(first).problems.at(0), "not in the lock file");
  CHECK_REFUSED(locked.kernel("k"), not_found, "not in the lock file");
}

TEST_CASE_FIXTURE(Adding, "threads add paths while another dispatches") {
  std::atomic<std::size_t> added = 0;
  std::vector<fs::path> folders;
  for (const std::string name : {"a", "b", "c"}) folders.push_back(put_plugin(name, name, name));
  std::vector<std::jthread> threads;
  for (std::size_t id = 0; id < 6; ++id) {
    threads.emplace_back([&, id] { added += runtime.add_path(folders[id % 3]).added.size(); });
  }
  for (int round = 0; round < 20; ++round) CHECK(ask("answer") == 1);
  threads.clear();
  CHECK(added == 3);
  CHECK(runtime.kernels().size() == 4);
}

TEST_CASE_FIXTURE(Adding, "installed plugins come last, unless they are turned off") {
  Config settings = config();
  settings.installed_paths = {path / "gone", put_plugin("package", "p", "answer")};
  const Runtime on(settings);
  CHECK(on.kernel("answer").name() == "hot.answer");
  CHECK(on.kernel("p.answer").name() == "p.answer");
  on.note_installed(put_plugin("later", "q", "k"));
  const ReloadReport report = on.reload();
  CHECK(report.added == Names{"q"});
  CHECK(report.problems.empty());
  settings.set("plugins.installed", "false");
  CHECK(Runtime(settings).plugins().size() == 1);
}

}  // namespace
}  // namespace kerndock::test
