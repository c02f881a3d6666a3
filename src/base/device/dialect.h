// The words in which a kernel is written once and read three ways: by nvcc, by an OpenCL 1.2 compiler, and
// by the host's compiler, which takes from it only the records and the kernels' signatures.
//
// A kernel text is C that is also C++. Its constants end in f, since it may use no double. It keeps bool
// and float3 out of buffers and arguments, since their sizes differ between the three.
#pragma once

/// The threads of one group, in every launch.
#define GROUP_SIZE 128

#if defined(__OPENCL_VERSION__)

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#ifdef ON_OCLGRIND
// Inlining leaves notes on aliasing that Oclgrind cannot run.
#define FUNCTION static
#else
#define FUNCTION static inline __attribute__((always_inline))
#endif
#define GLOBAL __global
#define RESTRICT restrict
#define GROUP_SHARED __local
// GROUP_SHARED declares such an array, and IN_GROUP a pointer into one.
#define IN_GROUP __local
#define UNROLL _Pragma("unroll")
#define UNROLL_BY_8 _Pragma("unroll 8")
#define NO_UNROLL _Pragma("unroll 1")
#define RECORD(name)        \
  typedef struct name name; \
  struct name

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;

#define thread_index() ((u32)get_global_id(0))
#define thread_in_group() ((u32)get_local_id(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
// OpenCL 1.2 has no warps, so each thread is its own.
#define any_in_warp(condition) (condition)
#define fetch_and_add(counter, amount) atomic_add(counter, amount)
#define float_from_bits(bits) as_float(bits)
#define high_product(a, b) mul_hi(a, b)
#define count_ones(bits) ((u32)popcount((u64)(bits)))
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
// OpenCL promises no accuracy for native_log and native_exp.
#define quick_log(x) log(x)
#define quick_exp(x) exp(x)

#elif defined(__CUDACC__)

// Without a number of groups to aim for, ptxas spills a few registers to fit one more.
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_SIZE, 4) void
#define FUNCTION [[maybe_unused]] static __device__ __forceinline__
#define GLOBAL
#define RESTRICT __restrict__
#define GROUP_SHARED __shared__
#define IN_GROUP
#define UNROLL _Pragma("unroll")
#define UNROLL_BY_8 _Pragma("unroll 8")
#define NO_UNROLL _Pragma("unroll 1")
#define RECORD(name) struct name

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

#define thread_index() (blockIdx.x * GROUP_SIZE + threadIdx.x)
#define thread_in_group() threadIdx.x
#define group_barrier() __syncthreads()
#define any_in_warp(condition) __any_sync(0xFFFFFFFF, condition)
#define fetch_and_add(counter, amount) atomicAdd(counter, amount)
#define float_from_bits(bits) __uint_as_float(bits)
#define high_product(a, b) __umulhi(a, b)
#define count_ones(bits) ((u32)__popcll(bits))
// The product in __logf would be fused with a later subtraction, and equal samples would then not cancel.
#define quick_log(x) __fmul_rn(__log2f(x), 0.693147182f)
#define quick_exp(x) __expf(x)

#else

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#define KERNEL inline void
#define FUNCTION inline
#define GLOBAL
#define RESTRICT
#define GROUP_SHARED static
#define IN_GROUP
#define UNROLL
#define UNROLL_BY_8
#define NO_UNROLL
#define RECORD(name) struct name

/// The host includes kernel texts inside this namespace. It calls no kernel, so what only a device can do has
/// no body here.
namespace tracta::kernels {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

struct alignas(16) float4 {  // NOLINT(readability-identifier-naming): both APIs spell it so.
  float x, y, z, w;
};

using std::copysign, std::fabs, std::floor, std::fma, std::fmax, std::fmin, std::isfinite, std::max, std::min,
    std::sqrt;

u32 thread_index();
u32 thread_in_group();
void group_barrier();
/// Every thread of the warp must call it, and they go on from it together.
bool any_in_warp(bool condition);
u32 fetch_and_add(u32* counter, u32 amount);
float float_from_bits(u32 bits);
u32 high_product(u32 a, u32 b);
inline u32 count_ones(u64 bits) { return static_cast<u32>(std::popcount(bits)); }
float4 make_float4(float x, float y, float z, float w);
float quick_log(float x);
float quick_exp(float x);
float rsqrt(float x);

}  // namespace tracta::kernels

#endif
