// The fake driver's streams and graphs. They keep track of what is sure to come before what.

#include <cstring>

#include "fake_driver/fake_calls.hpp"

namespace kerndock::test {
namespace {

using Work = FakeDriver::Work;

std::set<std::size_t>& behind(const void* handle) {
  use(handle);
  return fake_driver().behind[handle];
}

void queue(CUstream stream, Work work) {
  work.after = behind(stream);
  behind(stream).insert(fake_driver().work.size());
  fake_driver().work.push_back(std::move(work));
}

Work copying(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return {.read = {address(from), bytes}, .written = {address(to), bytes}};
}

Work launching(void** values) {
  Work work;
  for (const auto& [offset, size] : fake_driver().parameters) {
    work.parameters.emplace_back(static_cast<const char*>(*values++), size);
  }
  return work;
}

template <class Unit>
void fill(CUdeviceptr to, Unit value, std::size_t count, CUstream stream) {
  std::fill_n(reinterpret_cast<Unit*>(address(to)), count, value);
  queue(stream, {.written = {address(to), count * sizeof value}});
}

void add_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count,
              Work work) {
  use(graph);
  std::vector<Work>& nodes = fake_driver().graphs[graph];
  for (const auto* earlier : std::span(after, count)) {
    work.after.insert(reinterpret_cast<std::size_t>(earlier) - 1);
  }
  nodes.push_back(std::move(work));
  *node = reinterpret_cast<CUgraphNode>(nodes.size());  // NOLINT(performance-no-int-to-ptr)
}

void launch_graph(CUgraphExec graph, CUstream stream) {
  FakeDriver& fake = fake_driver();
  const std::size_t first = fake.work.size();
  for (Work node : fake.graphs[graph]) {
    for (const std::size_t earlier : std::exchange(node.after, behind(stream))) {
      node.after.insert(fake.work[first + earlier].after.begin(),
                        fake.work[first + earlier].after.end());
      node.after.insert(first + earlier);
    }
    fake.work.push_back(std::move(node));
  }
  for (std::size_t i = first; i < fake.work.size(); ++i) behind(stream).insert(i);
}

void add_streams(Table& table) {
  FAKE(cuStreamCreateWithPriority, current_context, (CUstream * stream), create(stream));
  FAKE_UNDO(cuStreamDestroy, (CUstream stream), destroy(stream));
  FAKE(cuStreamSynchronize, working_gpu, (CUstream stream), use(stream));
  FAKE(cuStreamQuery, nothing, (CUstream stream), use(stream), result = fake_driver().sticky);
  FAKE(cuStreamGetCtx, current_context, (CUstream, CUcontext * context),
       *context = reinterpret_cast<CUcontext>(&fake_driver()));
  FAKE(cuStreamIsCapturing, nothing, (CUstream stream), use(stream));
  FAKE(cuStreamWaitEvent, working_gpu, (CUstream stream, CUevent event),
       behind(stream).insert(behind(event).begin(), behind(event).end()));
  FAKE(cuEventCreate, current_context, (CUevent * event), create(event));
  FAKE_UNDO(cuEventDestroy, (CUevent event), destroy(event));
  FAKE(cuEventRecord, working_gpu, (CUevent event, CUstream stream),
       behind(event) = behind(stream));
  FAKE(cuEventQuery, working_gpu, (CUevent event), use(event));
  FAKE(cuEventSynchronize, working_gpu, (CUevent event), use(event));
  FAKE(cuEventElapsedTime, working_gpu, (float* time), *time = 1);
}

void add_queued(Table& table) {
  FAKE(cuLaunchKernelEx, working_gpu,
       (const CUlaunchConfig* config, CUfunction function, void** values), use(function),
       queue(config->hStream, launching(values)),
       fake_driver().launches.push_back({{config->gridDimX, config->gridDimY, config->gridDimZ},
                                         {config->blockDimX, config->blockDimY, config->blockDimZ},
                                         config->sharedMemBytes,
                                         launching(values).parameters}));
  FAKE_UNDO(cuMemFreeAsync, (CUdeviceptr pointer, CUstream stream),
            queue(stream, {.written = {address(pointer),
                                       fake_driver().memory[address(pointer)].size() - 256}}),
            destroy(address(pointer)));
  FAKE(cuMemcpyAsync, current_context,
       (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
       std::memcpy(address(to), address(from), bytes), queue(stream, copying(to, from, bytes)));
  FAKE(cuMemcpyHtoDAsync, current_context,
       (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
       std::memcpy(address(to), from, bytes), queue(stream, {.written = {address(to), bytes}}));
  FAKE(cuMemcpyDtoHAsync, current_context,
       (void* to, CUdeviceptr from, std::size_t bytes, CUstream stream),
       std::memcpy(to, address(from), bytes), queue(stream, {.read = {address(from), bytes}}));
  FAKE(cuMemsetD8Async, current_context,
       (CUdeviceptr to, std::uint8_t value, std::size_t count, CUstream stream),
       fill(to, value, count, stream));
  FAKE(cuMemsetD16Async, current_context,
       (CUdeviceptr to, std::uint16_t value, std::size_t count, CUstream stream),
       fill(to, value, count, stream));
  FAKE(cuMemsetD32Async, current_context,
       (CUdeviceptr to, std::uint32_t value, std::size_t count, CUstream stream),
       fill(to, value, count, stream));
  FAKE(
      cuMemsetD2D8Async, current_context,
      (CUdeviceptr to, std::size_t pitch, std::uint8_t value, std::size_t width, std::size_t rows,
       CUstream stream),
      for (std::size_t row = 0; row < rows;
           ++row) { fill(to + row * pitch, value, width, stream); });
}

void add_graphs(Table& table) {
  using After = const CUgraphNode*;
  FAKE(cuGraphCreate, working_gpu, (CUgraph * graph), create(graph));
  FAKE_UNDO(cuGraphDestroy, (CUgraph graph), destroy(graph));
  FAKE(cuGraphAddKernelNode, working_gpu,
       (CUgraphNode * node, CUgraph graph, After after, std::size_t count,
        const CUDA_KERNEL_NODE_PARAMS* launch),
       add_node(node, graph, after, count, launching(launch->kernelParams)));
  FAKE(cuGraphAddMemcpyNode, working_gpu,
       (CUgraphNode * node, CUgraph graph, After after, std::size_t count,
        const CUDA_MEMCPY3D* copy),
       add_node(node, graph, after, count,
                copying(copy->dstDevice, copy->srcDevice, copy->WidthInBytes)));
  FAKE(cuGraphAddMemsetNode, working_gpu,
       (CUgraphNode * node, CUgraph graph, After after, std::size_t count,
        const CUDA_MEMSET_NODE_PARAMS* set),
       add_node(node, graph, after, count,
                {.written = {address(set->dst), set->width * set->elementSize}}));
  FAKE(cuGraphKernelNodeSetAttribute, working_gpu, (), {});
  FAKE(cuGraphInstantiateWithFlags, current_context, (CUgraphExec * made, CUgraph graph),
       create(made), fake_driver().graphs[*made] = fake_driver().graphs[graph]);
  FAKE_UNDO(cuGraphExecDestroy, (CUgraphExec graph), destroy(graph));
  FAKE(cuGraphExecKernelNodeSetParams, working_gpu, (CUgraphExec graph), use(graph));
  FAKE(cuGraphExecMemcpyNodeSetParams, working_gpu, (CUgraphExec graph), use(graph));
  FAKE(cuGraphExecMemsetNodeSetParams, working_gpu, (CUgraphExec graph), use(graph));
  FAKE(cuGraphLaunch, working_gpu, (CUgraphExec graph, CUstream stream), use(graph),
       launch_graph(graph, stream));
}

}  // namespace

void add_work(Table& table) {
  for (const auto add : {add_streams, add_queued, add_graphs}) add(table);
}

}  // namespace kerndock::test
