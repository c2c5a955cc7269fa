#include "backend/cuda/gather.hpp"

#include <array>
#include <mutex>

#include "backend/cuda/cuda_module.hpp"
#include "schema/expression.hpp"

namespace kerndock::backend::cuda {
namespace {

// A thread copies one texel, a lane at a time, since the source is aligned only as its lanes are.
constexpr std::string_view gather_ptx = R"(.version 7.0
.target sm_52
.address_size 64
.visible .entry gather(.param .u64 target, .param .u64 pitch, .param .u64 source,
                       .param .u64 width, .param .u64 height,
                       .param .u64 stride_x, .param .u64 stride_y, .param .u64 stride_z) {{
  .reg .pred %outside;
  .reg .u32 %block, %size, %thread, %lane<4>;
  .reg .u64 %x, %y, %z, %value, %from, %to;

  mov.u32 %block, %ctaid.x;  mov.u32 %size, %ntid.x;  mov.u32 %thread, %tid.x;
  mad.lo.u32 %thread, %block, %size, %thread;
  cvt.u64.u32 %x, %thread;
  mov.u32 %block, %ctaid.y;  mov.u32 %size, %ntid.y;  mov.u32 %thread, %tid.y;
  mad.lo.u32 %thread, %block, %size, %thread;
  cvt.u64.u32 %y, %thread;
  mov.u32 %block, %ctaid.z;
  cvt.u64.u32 %z, %block;

  ld.param.u64 %value, [width];     setp.ge.u64 %outside, %x, %value;
  ld.param.u64 %value, [height];    setp.ge.or.u64 %outside, %y, %value, %outside;
  @%outside ret;

  mad.lo.u64 %to, %z, %value, %y;
  ld.param.u64 %value, [pitch];     mul.lo.u64 %to, %to, %value;
  ld.param.u64 %value, [target];    add.u64 %to, %to, %value;
  mad.lo.u64 %to, %x, {size}, %to;

  ld.param.u64 %from, [source];
  ld.param.u64 %value, [stride_x];  mad.lo.u64 %from, %x, %value, %from;
  ld.param.u64 %value, [stride_y];  mad.lo.u64 %from, %y, %value, %from;
  ld.param.u64 %value, [stride_z];  mad.lo.u64 %from, %z, %value, %from;
{loads}{stores}  ret;
}}
)";

image::Image gather_image(Type texel) {
  const std::uint32_t lane_size = texel.size / texel.lanes;
  std::string loads;
  std::string stores;
  for (std::uint32_t lane = 0; lane < texel.lanes; ++lane) {
    loads += text("  ld.u{} %lane{}, [%from+{}];\n", 8 * lane_size, lane, lane * lane_size);
    stores += text("  st.u{} [%to+{}], %lane{};\n", 8 * lane_size, lane * lane_size, lane);
  }
  image::Image image{.kind = image::ImageKind::ptx,
                     .source = "gather",
                     .target = "sm_52",
                     .symbols = {{.name = "gather", .device_name = "gather"}}};
  image.own(fmt::format(gather_ptx, fmt::arg("size", texel.size), fmt::arg("loads", loads),
                        fmt::arg("stores", stores)));
  return image;
}

}  // namespace

const Function& Gather::function_for(Type texel) {
  const std::lock_guard lock(mutex_);
  Loaded& loaded = loaded_[{texel.size, texel.lanes}];
  if (!loaded.function) {
    const image::Image image = gather_image(texel);
    loaded.module = load_module(gpu_, {&image, 1});
    loaded.function = loaded.module->function(image.symbols[0], "a texture's copy", false);
  }
  return *loaded.function;
}

void Gather::copy(const Texels& target, const Texels& source, Sink& sink) {
  const auto& [width, height, depth] = source.extents;
  const auto& [stride_x, stride_y, stride_z] = source.strides;
  const std::array<const void*, 8> slots{&target.data, &target.strides[1], &source.data, &width,
                                         &height,      &stride_x,          &stride_y,    &stride_z};
  const std::uint32_t rows = height == 1 ? 1 : 4;
  const std::uint32_t columns = 256 / rows;
  const schema::Geometry geometry{{static_cast<std::uint32_t>(schema::ceil_div(width, columns)),
                                   static_cast<std::uint32_t>(schema::ceil_div(height, rows)),
                                   static_cast<std::uint32_t>(depth)},
                                  {columns, rows, 1}};
  sink.launch({function_for(source.type), geometry, slots.data()});
}

}  // namespace kerndock::backend::cuda
