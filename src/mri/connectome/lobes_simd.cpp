#include "mri/connectome/lobes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/connectome/lobes_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

void sample_and_climb_tile(std::span<const float> basis, const float* fods, float* amplitudes,
                           std::int32_t* uphill) {
  constexpr std::size_t kTogether = 10;
  static_assert(kMeshAxes % kTogether == 0 && kLobeTile % kLanes == 0);
  const AxisMesh& mesh = AxisMesh::shared();
  const std::size_t terms = basis.size() / kMeshAxes;
  for (std::size_t lane = 0; lane < kLobeTile; lane += kLanes) {
    for (std::size_t first = 0; first < kMeshAxes; first += kTogether) {
      Floats sums[kTogether];
      for (Floats& sum : sums) sum = zeros();
      for (std::size_t term = 0; term < terms; ++term) {
        const Floats coefficient = load(fods + term * kLobeTile + lane);
#pragma GCC unroll 10
        for (std::size_t i = 0; i < kTogether; ++i)
          sums[i] = MulAdd(splat(basis[(first + i) * terms + term]), coefficient, sums[i]);
      }
      for (std::size_t i = 0; i < kTogether; ++i) store(sums[i], amplitudes + (first + i) * kLobeTile + lane);
    }
    for (std::size_t axis = 0; axis < kMeshAxes; ++axis) {
      Floats highest = zeros();
      Ints best = hn::Set(kInts, static_cast<std::int32_t>(axis));
      for (const std::uint16_t other : mesh.patch(axis)) {
        const Floats amplitude = load(amplitudes + other * kLobeTile + lane);
        const Flags is_higher = Gt(amplitude, highest);
        best = IfThenElse(hn::RebindMask(kInts, is_higher), hn::Set(kInts, other), best);
        highest = IfThenElse(is_higher, amplitude, highest);
      }
      hn::StoreU(best, kInts, uphill + axis * kLobeTile + lane);
    }
  }
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(sample_and_climb_tile);

void sample_and_climb(std::span<const float> basis, const float* fods, float* amplitudes,
                      std::int32_t* uphill) {
  HWY_DYNAMIC_DISPATCH(sample_and_climb_tile)(basis, fods, amplitudes, uphill);
}

}  // namespace tracta::mri
#endif
