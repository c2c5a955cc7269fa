// The same expectations hold on a GPU and on the CPU, so the GPU vouches for them.

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

__global__ void contend(unsigned* counts, double* sums, __half* halves, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicAdd(&counts[0], 1);
  atomicSub(&counts[1], 1);
  atomicMax(&counts[2], i);
  atomicInc(&counts[3], 999);
  atomicXor(&counts[4], i);
  atomicOr(&counts[5], 1U << i % 32);
  for (unsigned old = 0, seen;
       (seen = atomicCAS(&counts[6], old, old + (i % 256 == 0))) != old && i % 256 == 0;) {
    old = seen;
  }
  atomicAdd(reinterpret_cast<float*>(&counts[7]), 1);
  atomicAdd(&sums[0], 0.5);
  if (i % 1024 == 0) atomicAdd(&halves[1], __float2half(1));
}

#define EXPECT(...)                                                    \
  do {                                                                 \
    ++*checked;                                                        \
    if (!(__VA_ARGS__) && wrong < 64) wrong_lines[wrong++] = __LINE__; \
  } while (false)
#define NEAR(value, expected) EXPECT(fabs((value) - (expected)) <= 1e-5 * fabs(expected))

// `z` is zero, but the compiler can't know that, so the hardware does the work.
__global__ void intrinsics(int* wrong_lines, int* checked, float z) {
  int wrong = 0;
  const unsigned u = z;
  const int i = z;
  const float nan = CUDART_NAN_F + z;

  EXPECT(min(3, -2 + i) == -2 && max(3U, 7 + u) == 7 && min(2.5F, 1.0) == 1 && max(1LL, 2LL) == 2);
  EXPECT(min(nan, 1.0F) == 1 && max(1.0F, nan) == 1 && min(-1 + i, 1U) == 1);
  EXPECT(alignof(float4) == 16 && sizeof(float3) == 12 && alignof(uchar4) == 4 &&
         alignof(double2) == 16);
  EXPECT(make_int3(1, 2, 3).z == 3 && __ldg(&wrong_lines[63]) == 0 && warpSize == 32);

  EXPECT(__popc(0xf0f0 + u) == 8 && __popcll(~0ULL + u) == 64);
  EXPECT(__clz(i) == 32 && __clz(1 + i) == 31 && __clzll(1 + i) == 63 && __ffs(8 + i) == 4 &&
         __ffs(i) == 0);
  EXPECT(__brev(0x12345678 + u) == 0x1e6a2c48 && __brevll(1 + u) == 1ULL << 63);
  EXPECT(__byte_perm(0x33221100 + u, 0x77665544, 0x0473) == 0x00447733);
  EXPECT(__funnelshift_l(0x80000000 + u, 1, 33) == 3 && __funnelshift_rc(1, 7 + u, 40) == 7);
  EXPECT(__mul24(0x1ffffff + i, 3) == -3 && __umul24(0x1000002 + u, 3) == 6);
  EXPECT(__mulhi(-1 + i, 5) == -1 && __umulhi(0x80000000 + u, 6) == 3 &&
         __umul64hi(1ULL << 63, 6 + u) == 3);
  EXPECT(__rhadd(1 + i, 2) == 2 && __sad(-3 + i, 4, 1) == 8 && __usad(3 + u, 9, 1) == 7);
  EXPECT(__dp4a(0x01ff0203 + i, 0x01020304, 10) == 10 + 1 - 2 + 6 + 12);
  EXPECT(__float_as_uint(1 + z) == 0x3f800000 && __int_as_float(0x40000000 + i) == 2);
  EXPECT(__double2hiint(1.0 + z) == 0x3ff00000 && __hiloint2double(0x40000000 + i, 0) == 2);

  EXPECT(__float2int_rn(2.5F + z) == 2 && __float2int_rn(3.5F + z) == 4 &&
         __float2int_rz(-2.9F + z) == -2);
  EXPECT(__float2int_ru(2.1F + z) == 3 && __float2int_rd(-2.1F + z) == -3);
  EXPECT(__float2int_rn(1e20F + z) == 2147483647 && __float2uint_rn(-5 + z) == 0);
  EXPECT(__float2int_rn(nan) == 0);
  EXPECT(__float2ll_rn(nan) == static_cast<long long>(1ULL << 63));
  EXPECT(__double2int_rn(nan) == static_cast<int>(1U << 31));
  EXPECT(__double2uint_rn(nan) == 1U << 31);
  EXPECT(__int2float_rz(16777219 + i) == 16777218 && __int2float_ru(16777217 + i) == 16777218);
  EXPECT(__double2float_rd(0.1 + z) < 0.1 && __double2float_ru(0.1 + z) > 0.1 &&
         __double2float_rz(-0.1 + z) > -0.1);

  NEAR(rsqrtf(4 + z), 0.5);
  NEAR(rsqrt(16.0 + z) + rcbrtf(8 + z), 0.75);
  NEAR(__expf(1 + z) * __logf(2 + z), 1.884169385);
  NEAR(__powf(2 + z, 3) + __fdividef(1, 4 + z) + __exp10f(2 + z), 108.25);
  NEAR(__sinf(1 + z) + __cosf(1 + z), 1.381773291);
  NEAR(erfinvf(0.5F + z), 0.4769362762);
  NEAR(erfinv(-0.999 + z), -2.326753766);
  NEAR(normcdff(1 + z), 0.8413447461);
  NEAR(normcdfinv(1e-10 + z), -6.361340902);
  NEAR(norm3df(2 + z, 3, 6) + rhypotf(3 + z, 4), 7.2);
  NEAR(cuCabsf(
           cuCdivf(cuCmulf(make_cuComplex(1 + z, 2), make_cuComplex(3, 4)), make_cuComplex(1, 2))),
       5.0);
  EXPECT(sinpif(1 + z) == 0 && cospif(0.5F + z) == 0 && cospi(3.0 + z) == -1 &&
         sinpi(-0.5 + z) == -1);
  EXPECT(__saturatef(1.5F + z) == 1 && __saturatef(nan) == 0 && isnan(nan) &&
         abs(-2.5F + z) == 2.5F);
  EXPECT(__fadd_rn(__fmul_rn(4097 + z, 4097), -16785408) == 0 &&
         __fmaf_rn(4097 + z, 4097, -16785408) == 1);

  const __half one = __float2half(1 + z);
  const __half three = __float2half(3 + z);
  EXPECT(__half_as_ushort(__float2half(1.5F + z)) == 0x3e00 &&
         __half_as_ushort(one / three) == 0x3555);
  EXPECT(__half2float(__float2half(2049 + z)) == 2048 &&
         __half2float(__float2half_ru(2049 + z)) == 2050);
  EXPECT(__hisinf(__float2half(-70000 + z)) == -1 &&
         __half2float(__float2half_rz(70000 + z)) == 65504);
  EXPECT(__half_as_ushort(__float2half(6e-8F + z)) == 1 && __hisnan(__float2half(nan)));
  EXPECT(__half2float(__hfma(three, three, one)) == 10 && __half2int_rn(hsqrt(three * three)) == 3);
  EXPECT(__hgt(three, one) && one < three && __hmax(one, three) == three && __habs(-one) == one);
  EXPECT(__half2float(hexp(one)) == 2.71875F && __half2float(__hadd(one, three)) == 4);
  const float2 pair = __half22float2(
      __hfma2(__floats2half2_rn(1 + z, 2), __half2half2(three), __halves2half2(one, three)));
  EXPECT(pair.x == 4 && pair.y == 9 && sizeof(__half2) == 4);

  const __nv_bfloat16 pi = __float2bfloat16(CUDART_PI_F + z);
  EXPECT(__bfloat16_as_ushort(pi) == 0x4049 && __bfloat162float(pi + pi) == 6.28125F);
  EXPECT(__high2float(__hmul2(__bfloat162bfloat162(pi), __floats2bfloat162_rn(1, 2))) == 6.28125F);
}
