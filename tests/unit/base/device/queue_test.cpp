#include "base/device/queue.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "base/core/threads.hpp"
#include "base/device/dialect.h"
#include "base/device/placement.hpp"
#include "support/devices.hpp"

namespace tracta::kernels {
#include "base/device/probe.cl"
extern const Program kProbeProgram;
}  // namespace tracta::kernels

namespace tracta {
namespace {

using kernels::float4;
using kernels::ProbeLine;

constexpr auto kProbeLine = TRACTA_KERNEL(kProbeProgram, probe_line);
constexpr auto kProbeReverse = TRACTA_KERNEL(kProbeProgram, probe_reverse);

template <class... Arguments>
constexpr bool kLaunches =
    requires(Queue queue, Arguments... arguments) { queue.launch(kProbeLine, 1, arguments...); };

static_assert(kLaunches<Buffer<float>, Buffer<float4>, ProbeLine>);
static_assert(!kLaunches<Buffer<double>, Buffer<float4>, ProbeLine>);
static_assert(!kLaunches<Pinned<float>, Buffer<float4>, ProbeLine>);
static_assert(!kLaunches<const float*, Buffer<float4>, ProbeLine>);
static_assert(!kLaunches<Buffer<float>, Buffer<float4>>);
static_assert(FitsParameter<std::uint32_t, std::uint32_t> && !FitsParameter<std::size_t, std::uint32_t>);

class TinyQueue : public ::testing::TestWithParam<std::string> {
 protected:
  std::shared_ptr<Device> device = place_job({.device = GetParam()}).devices.at(0);
};

void expect_line(Device& device, float slope) {
  constexpr std::uint32_t kCount = GROUP_SIZE + 3;
  std::vector<float> x(kCount);
  for (std::uint32_t i = 0; i < kCount; ++i) x[i] = static_cast<float>(i) / 32;
  Queue queue(device);
  const Staged<float4> y(device, kCount);
  queue.launch(kProbeLine, kCount, queue.resident<float>(x), y.device,
               ProbeLine{slope, kCount, std::uint64_t{7} << 32});
  queue.download(y, kCount);
  queue.finish();
  for (std::uint32_t i = 0; i < kCount; ++i) {
    const float4 found = y.host.span()[i];
    ASSERT_EQ(found.x, slope * x[i] + 7);
    ASSERT_NEAR(found.y, x[i], 1e-5);
    ASSERT_EQ(found.z, 1);
    ASSERT_EQ(found.w, static_cast<float>(i >> 1));
  }
}

TEST_P(TinyQueue, PassesBuffersAndRecordsToAKernel) { expect_line(*device, 3); }

TEST_P(TinyQueue, ServesSeveralThreadsAtOnce) {
  parallel_for(device->info().takes_many_queues ? 4 : 1, 8,
               [&](std::size_t item, unsigned) { expect_line(*device, static_cast<float>(item)); });
}

TEST_P(TinyQueue, RunsEverLargerLaunchesOfOneKernelFromSeveralThreads) {
  if (!device->info().takes_many_queues) GTEST_SKIP() << "it takes one queue";
  constexpr std::uint32_t kLaunches = 120;
  const std::vector<float> x(kLaunches * GROUP_SIZE, 1);
  parallel_for(4, kLaunches, [&](std::size_t item, unsigned) {
    const auto count = static_cast<std::uint32_t>((item + 1) * GROUP_SIZE);
    Queue queue(*device);
    const Staged<float4> y(*device, x.size());
    const Buffer<float> ones = queue.resident<float>(x);
    for (int repeat = 0; repeat < 8; ++repeat)
      queue.launch(kProbeLine, count, ones, y.device, ProbeLine{static_cast<float>(item), count, 0});
    queue.download(y, count);
    queue.finish();
    EXPECT_EQ(y.host.span()[count - 1].x, static_cast<float>(item));
  });
}

TEST_P(TinyQueue, SharesMemoryWithinAGroupAndCountsAcrossGroups) {
  constexpr std::uint32_t kCount = 2 * GROUP_SIZE;
  Queue queue(*device);
  const Staged<std::uint32_t> values(*device, kCount);
  const Staged<std::uint32_t> sum(*device, 1);
  std::iota(values.host.span().begin(), values.host.span().end(), 0);
  queue.upload(values, kCount);
  sum.host.span()[0] = 0;
  queue.upload(sum, 1);
  queue.launch(kProbeReverse, kCount, values.device, sum.device);
  queue.download(values, kCount);
  queue.download(sum, 1);
  queue.mark()->wait();
  EXPECT_EQ(sum.host.span()[0], kCount * (kCount - 1) / 2);
  for (std::uint32_t i = 0; i < kCount; ++i) ASSERT_EQ(values.host.span()[i], i ^ (GROUP_SIZE - 1));
}

TEST_P(TinyQueue, TimesTransfersApartFromKernels) {
  const DeviceTimes times = device->measure([&] { expect_line(*device, 1); });
  EXPECT_EQ(times.transferred_bytes, (GROUP_SIZE + 3) * (sizeof(float) + sizeof(float4)));
  EXPECT_GT(times.kernel, 0);
  EXPECT_FALSE(device->is_measured());
}

TEST_P(TinyQueue, DoesNothingForWorkOfNoSize) {
  Queue queue(*device);
  const Staged<float4> nothing(*device, 0);
  const DeviceTimes times = device->measure([&] {
    queue.upload(nothing, 0);
    queue.launch(kProbeLine, 0, queue.resident<float>({}), nothing.device, ProbeLine{});
    queue.download(nothing, 0);
  });
  EXPECT_EQ(times.upload + times.kernel + times.download, 0);
}

TEST_P(TinyQueue, RefusesToCopyPastABuffer) {
  Queue queue(*device);
  const Staged<float> array(*device, 4);
  EXPECT_THROW(queue.upload(array.host, array.device, 4, 1), std::logic_error);
  EXPECT_THROW(queue.download(array, 5), std::logic_error);
}

TEST_P(TinyQueue, ReusesABlockOnlyOnceItsWorkIsDone) {
  constexpr std::size_t kOddSize = 1237;
  Queue queue(*device);
  const Block* first = nullptr;
  {
    const Staged<char> array(*device, kOddSize);
    first = array.device.block().get();
    queue.upload(array, kOddSize);
  }
  const Buffer<char> second(*device, kOddSize);
  EXPECT_NE(second.block().get(), first);
  queue.finish();
  EXPECT_EQ(Buffer<char>(*device, kOddSize).block().get(), first);
}

TEST_P(TinyQueue, NamesItselfWhenABufferIsTooLarge) {
  try {
    const Buffer<char> buffer(*device, device->info().largest_buffer_bytes + 1);
    FAIL();
  } catch (const DeviceError& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with(device->info().label() + ": cannot allocate"));
  }
}

INSTANTIATE_TEST_SUITE_P(On, TinyQueue, ::testing::ValuesIn(testing::tested_devices()),
                         [](const auto& test) { return testing::test_name_of(test.param); });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(TinyQueue);

}  // namespace
}  // namespace tracta
