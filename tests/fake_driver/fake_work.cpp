// The fake driver's streams and graphs. They keep track of what is sure to come before what.

#include <algorithm>
#include <cstring>
#include <tuple>

#include "fake_driver/fake_calls.hpp"

namespace kerndock::test {
namespace {

using Work = FakeDriver::Work;

WorkSet& behind(CUstream stream) { return fake_driver().behind[use_stream(stream)]; }

WorkSet& behind(const void* handle) {
  use(handle);
  return fake_driver().behind[handle];
}

CUstream create_stream(CUcontext context) {
  CUstream stream = nullptr;
  create(&stream);
  fake_driver().streams[stream] = {context, new_id()};
  return stream;
}

CUcontext context_of_stream(CUstream stream) {
  CUcontext context = fake_driver().streams[use_stream(stream)].context;
  return context != nullptr ? context : current_context();
}

std::uint64_t id_of(CUstream stream) {
  std::uint64_t& id = fake_driver().streams[use_stream(stream)].id;
  if (id == 0) id = new_id();
  return id;
}

WorkSet all_work() {
  WorkSet all;
  for (std::size_t i = 0; i < fake_driver().work.size(); ++i) all.insert(i);
  return all;
}

void wait_for(const WorkSet& work) {
  fake_driver().waited_for.insert(work);
  fake_driver().finished.insert(work);
}

CUresult query(const WorkSet& work) {
  FakeDriver& fake = fake_driver();
  if (fake.finished.includes(work)) return CUDA_SUCCESS;
  if (fake.is_slow) return CUDA_ERROR_NOT_READY;
  fake.finished.insert(work);
  return CUDA_SUCCESS;
}

Work copying(const void* to, const void* from, std::size_t bytes) {
  return {.read = {static_cast<const char*>(from), bytes},
          .written = {static_cast<const char*>(to), bytes}};
}

Work copying(const CUDA_MEMCPY3D& copy) {
  if (copy.dstArray != nullptr) {
    use(copy.dstArray);
    // An array holds nothing here.
    return {.written = {reinterpret_cast<const char*>(copy.dstArray), 1}};
  }
  return copying(address(copy.dstDevice), address(copy.srcDevice), copy.WidthInBytes);
}

Work filling(const CUDA_MEMSET_NODE_PARAMS& fill) {
  const std::size_t width = fill.width * fill.elementSize;
  const std::size_t pitch = fill.height > 1 ? fill.pitch : width;
  return {.written = {address(fill.dst), fill.height == 0 ? 0 : (fill.height - 1) * pitch + width},
          .pattern = {reinterpret_cast<const char*>(&fill.value), fill.elementSize},
          .width = width,
          .pitch = pitch};
}

/// `Geometry` is a launch's configuration or a kernel node's, whose fields have the same names.
template <class Geometry>
Work launching(CUfunction function, const Geometry& geometry, void** values) {
  Work work{.kernel = use_kernel(function),
            .grid = {geometry.gridDimX, geometry.gridDimY, geometry.gridDimZ},
            .block = {geometry.blockDimX, geometry.blockDimY, geometry.blockDimZ},
            .shared = geometry.sharedMemBytes,
            .image = image_of(function)};
  // The runtime's own kernel takes eight words.
  const FakeDriver::Places words(8, {0, 8});
  for (const auto& [offset, size] : work.kernel == "gather" ? words : parameters_of(function)) {
    work.parameters.emplace_back(static_cast<const char*>(*values++), size);
  }
  return work;
}

Work launching(const CUDA_KERNEL_NODE_PARAMS& node) {
  return launching(node.func, node, node.kernelParams);
}

/// Copies and fills take effect as they are queued.
void perform(const Work& work) {
  if (!work.kernel.empty() && fake_driver().run) fake_driver().run(work);
  char* const target = const_cast<char*>(work.written.data());
  if (!work.read.empty()) std::memmove(target, work.read.data(), work.read.size());
  if (work.width == 0) return;
  for (std::size_t row = 0; row < work.written.size(); row += work.pitch) {
    for (std::size_t at = 0; at < work.width; at += work.pattern.size()) {
      work.pattern.copy(target + row + at, work.pattern.size());
    }
  }
}

/// Once a test has cleared the list of work, the places that the sets hold mean nothing.
void forget_cleared_work() {
  FakeDriver& fake = fake_driver();
  if (!fake.work.empty()) return;
  fake.behind.clear();
  fake.waited_for = fake.finished = {};
}

/// Returns its place.
std::size_t start(Work work) {
  FakeDriver& fake = fake_driver();
  work.after.insert(fake.finished);
  fake.work.push_back(std::move(work));
  return fake.work.size() - 1;
}

void queue(CUstream stream, Work work) {
  if (const FakeDriver::Capture* capture = capture_of(stream)) {
    return fake_driver().graphs[capture->graph].nodes.push_back({std::move(work), {}});
  }
  forget_cleared_work();
  WorkSet& earlier = behind(stream);
  work.after = earlier;
  perform(work);
  earlier.insert(start(std::move(work)));
}

void launch(const CUlaunchConfig& config, CUfunction function, void** values) {
  fake_driver().launches.push_back(launching(function, config, values));
  queue(config.hStream, fake_driver().launches.back());
}

void free_in_order(char* memory, CUstream stream) {
  if (fake_driver().plain_allocations.contains(memory)) misuse("on memory that is of no pool");
  check_not_capturing(stream);
  queue(stream, {.written = {memory, fake_driver().memory[memory].size() - memory_alignment}});
  destroy(memory);
}

// The host's side of these two is left out of the work, since the runtime doesn't order it.
void upload(char* to, const void* from, std::size_t bytes, CUstream stream) {
  if (capture_of(stream) == nullptr) std::memcpy(to, from, bytes);
  queue(stream, {.written = {to, bytes}});
}

void download(void* to, const char* from, std::size_t bytes, CUstream stream) {
  queue(stream, copying(to, from, bytes));
  if (capture_of(stream) != nullptr) return;
  fake_driver().work.back().written = {};
  if (!is_known_memory(to)) wait_for(behind(stream));
}

void add_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count,
              Work work) {
  use(graph);
  std::vector<FakeDriver::Node>& nodes = fake_driver().graphs[graph].nodes;
  nodes.push_back({std::move(work), {}});
  for (const auto* earlier : std::span(after, count)) {
    nodes.back().dependencies.push_back(reinterpret_cast<std::size_t>(earlier) - 1);
  }
  *node = reinterpret_cast<CUgraphNode>(nodes.size());  // NOLINT(performance-no-int-to-ptr)
}

CUresult change_node(CUgraphExec graph, CUgraphNode node, Work work) {
  use(graph);
  std::vector<FakeDriver::Node>& nodes = fake_driver().graphs[graph].nodes;
  const std::size_t index = reinterpret_cast<std::size_t>(node) - 1;
  if (index >= nodes.size()) return CUDA_ERROR_INVALID_VALUE;
  Work& old = nodes[index].work;
  if (old.kernel.empty() != work.kernel.empty() || old.pattern.empty() != work.pattern.empty()) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  work.starts_early = old.starts_early;
  old = std::move(work);
  return CUDA_SUCCESS;
}

/// Only kernels may have these.
CUresult add_programmatic_edge(CUgraph graph, CUgraphNode from, CUgraphNode to) {
  use(graph);
  std::vector<FakeDriver::Node>& nodes = fake_driver().graphs[graph].nodes;
  const std::size_t earlier = reinterpret_cast<std::size_t>(from) - 1;
  FakeDriver::Node& later = nodes.at(reinterpret_cast<std::size_t>(to) - 1);
  if (nodes.at(earlier).work.kernel.empty() || later.work.kernel.empty()) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  later.dependencies.push_back(earlier);
  later.work.starts_early = true;
  return CUDA_SUCCESS;
}

void perform_late(const std::vector<FakeDriver::Node>& nodes, std::size_t node,
                  std::vector<bool>& is_done) {
  if (is_done[node]) return;
  is_done[node] = true;
  for (const std::size_t earlier : nodes[node].dependencies) perform_late(nodes, earlier, is_done);
  perform(nodes[node].work);
}

void perform(const std::vector<FakeDriver::Node>& nodes) {
  std::vector<bool> is_done(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    perform_late(nodes, fake_driver().run ? nodes.size() - 1 - i : i, is_done);
  }
}

void instantiate(CUgraphExec* made, CUgraph graph) {
  FakeDriver& fake = fake_driver();
  use(graph);
  create(made);
  fake.graphs[*made] = fake.graphs[graph];
  for (CUuserObject object : fake.graphs[graph].references) ++fake.user_objects[object].references;
}

/// It follows the stream's work, and its own earlier launches on any stream.
void launch_graph(CUgraphExec graph, CUstream stream) {
  FakeDriver& fake = fake_driver();
  check_not_capturing(stream);
  forget_cleared_work();
  WorkSet& earlier = behind(stream);
  earlier.insert(behind(graph));
  const std::size_t first = fake.work.size();
  perform(fake.graphs[graph].nodes);
  for (const FakeDriver::Node& node : fake.graphs[graph].nodes) {
    Work work = node.work;
    work.after = earlier;
    for (const std::size_t dependency : node.dependencies) {
      work.after.insert(fake.work[first + dependency].after);
      work.after.insert(first + dependency);
    }
    start(std::move(work));
  }
  for (std::size_t i = first; i < fake.work.size(); ++i) earlier.insert(i);
  behind(graph) = earlier;
}

void add_streams(Table& table) {
  FAKE(cuStreamCreateWithPriority, current_context, (CUstream * stream),
       *stream = create_stream(current_context()));
  FAKE_UNDO(cuStreamDestroy, (CUstream stream), destroy(stream));
  FAKE(cuStreamSynchronize, working_gpu, (CUstream stream), check_not_capturing(stream),
       wait_for(behind(stream)));
  FAKE(cuStreamQuery, working_gpu, (CUstream stream), check_not_capturing(stream),
       result = query(behind(stream)));
  FAKE(cuStreamGetCtx, current_context, (CUstream stream, CUcontext * context),
       *context = context_of_stream(stream));
  FAKE(cuStreamGetId, nothing, (CUstream stream, unsigned long long* id),
       check_not_capturing(stream), *id = id_of(stream));
  FAKE(cuStreamWaitEvent, working_gpu, (CUstream stream, CUevent event),
       check_not_capturing(stream), behind(stream).insert(behind(event)));
  FAKE(cuEventCreate, current_context, (CUevent * event), create(event));
  FAKE_UNDO(cuEventDestroy, (CUevent event), destroy(event), fake_driver().behind.erase(event));
  FAKE(cuEventRecord, working_gpu, (CUevent event, CUstream stream), check_not_capturing(stream),
       behind(event) = behind(stream));
  FAKE(cuEventQuery, working_gpu, (CUevent event), result = query(behind(event)));
  FAKE(cuEventSynchronize, working_gpu, (CUevent event), wait_for(behind(event)));
  FAKE(cuEventElapsedTime, working_gpu, (float* time), *time = 1);
}

void add_queued(Table& table) {
  FAKE(cuLaunchKernelEx, working_gpu,
       (const CUlaunchConfig* config, CUfunction function, void** values),
       launch(*config, function, values));
  FAKE_UNDO(cuMemFreeAsync, (CUdeviceptr pointer, CUstream stream),
            free_in_order(address(pointer), stream));
  FAKE(cuMemcpyAsync, current_context,
       (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
       queue(stream, copying(address(to), address(from), bytes)));
  FAKE(cuMemcpy3DAsync, current_context, (const CUDA_MEMCPY3D* copy, CUstream stream),
       queue(stream, copying(*copy)));
  FAKE(cuMemcpyHtoDAsync, current_context,
       (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
       upload(address(to), from, bytes, stream));
  FAKE(cuMemcpyDtoHAsync, current_context,
       (void* to, CUdeviceptr from, std::size_t bytes, CUstream stream),
       download(to, address(from), bytes, stream));
  FAKE(cuMemsetD8Async, current_context,
       (CUdeviceptr to, std::uint8_t value, std::size_t count, CUstream stream),
       queue(stream, filling({to, 0, value, 1, count, 1})));
  FAKE(cuMemsetD16Async, current_context,
       (CUdeviceptr to, std::uint16_t value, std::size_t count, CUstream stream),
       queue(stream, filling({to, 0, value, 2, count, 1})));
  FAKE(cuMemsetD32Async, current_context,
       (CUdeviceptr to, std::uint32_t value, std::size_t count, CUstream stream),
       queue(stream, filling({to, 0, value, 4, count, 1})));
  FAKE(cuMemsetD2D8Async, current_context,
       (CUdeviceptr to, std::size_t pitch, std::uint8_t value, std::size_t width, std::size_t rows,
        CUstream stream),
       queue(stream, filling({to, pitch, value, 1, width, rows})));
}

void add_graphs(Table& table) {
  using After = const CUgraphNode*;
  FAKE(cuGraphCreate, working_gpu, (CUgraph * graph), create(graph));
  FAKE_UNDO(cuGraphDestroy, (CUgraph graph), destroy_graph(graph));
  FAKE(cuGraphAddKernelNode, working_gpu,
       (CUgraphNode * node, CUgraph graph, After after, std::size_t count,
        const CUDA_KERNEL_NODE_PARAMS* call),
       add_node(node, graph, after, count, launching(*call)));
  FAKE(cuGraphAddMemcpyNode, working_gpu,
       (CUgraphNode * node, CUgraph graph, After after, std::size_t count,
        const CUDA_MEMCPY3D* copy),
       add_node(node, graph, after, count, copying(*copy)));
  FAKE(cuGraphAddMemsetNode, working_gpu,
       (CUgraphNode * node, CUgraph graph, After after, std::size_t count,
        const CUDA_MEMSET_NODE_PARAMS* fill),
       add_node(node, graph, after, count, filling(*fill)));
  FAKE(cuGraphAddDependencies, working_gpu, (CUgraph graph, After from, After to),
       result = add_programmatic_edge(graph, *from, *to));
  FAKE(cuGraphKernelNodeSetAttribute, working_gpu, (), {});
  FAKE(cuGraphInstantiateWithFlags, current_context, (CUgraphExec * made, CUgraph graph),
       instantiate(made, graph));
  FAKE_UNDO(cuGraphExecDestroy, (CUgraphExec graph), destroy_graph(graph));
  FAKE(cuGraphExecKernelNodeSetParams, working_gpu,
       (CUgraphExec graph, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* call),
       result = change_node(graph, node, launching(*call)));
  FAKE(cuGraphExecMemcpyNodeSetParams, working_gpu,
       (CUgraphExec graph, CUgraphNode node, const CUDA_MEMCPY3D* copy),
       result = change_node(graph, node, copying(*copy)));
  FAKE(cuGraphExecMemsetNodeSetParams, working_gpu,
       (CUgraphExec graph, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* fill),
       result = change_node(graph, node, filling(*fill)));
  FAKE(cuGraphLaunch, working_gpu, (CUgraphExec graph, CUstream stream),
       launch_graph(graph, stream));
}

}  // namespace

bool FakeDriver::Work::does_the_same_as(const Work& other) const {
  const auto essence = [](const Work& of) {
    return std::tuple(of.kernel, of.grid, of.block, of.shared, of.parameters,
                      static_cast<const void*>(of.read.data()), of.read.size(),
                      static_cast<const void*>(of.written.data()), of.written.size(), of.pattern,
                      of.width, of.pitch);
  };
  return essence(*this) == essence(other);
}

std::uint64_t new_id() {
  static std::uint64_t last = 0;
  return ++last;
}

const void* use_stream(CUstream stream) {
  if (stream != nullptr && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD) {
    use(stream);
    return stream;
  }
  if (current_context() == nullptr) misuse("on a default stream with no context");
  return stream == CU_STREAM_PER_THREAD ? &this_thread() : nullptr;
}

void wait_for_all() { wait_for(all_work()); }

void finish_work() {
  const Lock lock;
  fake_driver().finished = all_work();
}

std::shared_ptr<void> make_their_stream(int gpu) {
  const Lock lock;
  return {create_stream(context_of(gpu)), [](void* stream) {
            const Lock again;
            destroy(stream);
          }};
}

void reuse_handle(void* stream) {
  const Lock lock;
  fake_driver().streams.at(stream).id = new_id();
  fake_driver().behind.erase(stream);
}

void add_work(Table& table) {
  for (const auto add : {add_streams, add_queued, add_graphs}) add(table);
}

}  // namespace kerndock::test
