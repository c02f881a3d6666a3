// Times the histogram's kernel beside CUB's, on pixels that are already on the GPU. gpu-check compiles and
// runs it where there is an nvcc: nvcc -O2 -arch=native -I FOLDER cub_histogram.cu, with the gathered kernel
// text levels.cl in FOLDER.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_histogram.cuh>
#include <random>
#include <vector>

#include "levels.cl"

namespace {

constexpr int kPixels = 10'000 * 10'000;
constexpr double kAim = 0.9;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

struct Outcome {
  float milliseconds;
  std::vector<u32> counts = std::vector<u32>(BYTE_BINS);
};

/// The median of 21 runs.
template <class Count>
Outcome measure(const u32* counts, Count count) {
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> runs(21);
  for (float& run : runs) {
    check(cudaEventRecord(start));
    check(count());
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&run, start, end));
  }
  std::sort(runs.begin(), runs.end());
  Outcome outcome{runs[runs.size() / 2]};
  check(cudaMemcpy(outcome.counts.data(), counts, BYTE_BINS * sizeof(u32), cudaMemcpyDeviceToHost));
  return outcome;
}

}  // namespace

int main() {
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  const u32 threads = gpu.multiProcessorCount * gpu.maxThreadsPerMultiProcessor *
                      LEVEL_GROUPS_IN_2048_THREADS / 2048 * GROUP_SIZE;
  u64* words = nullptr;
  u32* counts = nullptr;
  check(cudaMalloc(&words, kPixels));
  check(cudaMalloc(&counts, BYTE_BINS * sizeof(u32)));

  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
  const auto with_cub = [&] {
    return cub::DeviceHistogram::HistogramEven(scratch, scratch_bytes, reinterpret_cast<const u8*>(words),
                                               counts, BYTE_BINS + 1, 0, BYTE_BINS, kPixels);
  };
  const auto with_ours = [&] {
    check(cudaMemsetAsync(counts, 0, BYTE_BINS * sizeof(u32)));
    count_levels<<<threads / GROUP_SIZE, GROUP_SIZE>>>(words, kPixels / sizeof(u64), threads, counts, 0);
    return cudaGetLastError();
  };
  // Without scratch memory CUB only says how much it needs.
  check(with_cub());
  check(cudaMalloc(&scratch, scratch_bytes));

  int status = 0;
  for (const bool is_noise : {true, false}) {
    std::vector<u64> pixels(kPixels / sizeof(u64), 0x8080'8080'8080'8080);
    if (is_noise) std::generate(pixels.begin(), pixels.end(), std::mt19937_64());
    check(cudaMemcpy(words, pixels.data(), kPixels, cudaMemcpyHostToDevice));
    const Outcome peer = measure(counts, with_cub);
    const Outcome ours = measure(counts, with_ours);
    const double ratio = peer.milliseconds / ours.milliseconds;
    std::printf(
        "%s, 10000 x 10000 of %s: Tracta %.3f ms, CUB %.3f ms: %.2f times its speed (aim %.1f%s). The counts "
        "%s.\n",
        gpu.name, is_noise ? "noise" : "one level", ours.milliseconds, peer.milliseconds, ratio, kAim,
        ratio < kAim ? ": MISSED" : "", ours.counts == peer.counts ? "agree" : "DIFFER");
    if (ours.counts != peer.counts) status = 1;
  }
  return status;
}
