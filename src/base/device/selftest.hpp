// What a workload gives `tracta selftest` and `tracta bench`. Each test calls the workload as any user of
// the library would, so it runs wherever its Execution says.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/device/device.hpp"
#include "tracta/execution.hpp"

namespace tracta {

/// A small job whose answer is known in closed form.
struct KnownAnswer {
  std::string name;
  double tolerance = 0;
  /// Returns the largest error.
  std::function<double(const Execution&)> error;
};

/// Numbers that stand for all of a job's output, in an order that does not depend on the device.
using BenchmarkOutput = std::vector<float>;

/// As several numbers, so that a float loses none of it.
void append_exactly(BenchmarkOutput& output, std::uint64_t number);

/// Does the work once, and returns how many units it came to. Fills `output`, which is null in a timed run.
using BenchmarkJob = std::function<std::uint64_t(BenchmarkOutput* output)>;

struct Benchmark {
  std::string name;
  /// What a size counts, and what a job returns, such as "seeds" and "steps".
  std::string size_unit;
  std::string work_unit;
  /// Rising.
  std::vector<std::uint64_t> sizes;
  /// Makes the input, and whatever stays resident. That is not timed.
  std::function<BenchmarkJob(std::uint64_t size, const Execution&)> prepare;
  /// How far a number of the output may lie from the CPU's, and the share of them that may lie further.
  double tolerance = 0;
  double stray_share = 0;
};

struct Agreement {
  std::uint64_t compared = 0;
  /// Beyond the tolerance, or NaN. Outputs of unlike lengths differ everywhere.
  std::uint64_t differing = 0;
  double largest_difference = 0;
  bool holds = false;
};

Agreement compare_outputs(const Benchmark& benchmark, const BenchmarkOutput& found,
                          const BenchmarkOutput& expected);

struct SelfTests {
  /// As `tracta bench` takes it.
  std::string area;
  std::vector<KnownAnswer> known_answers;
  std::vector<Benchmark> benchmarks;
};

/// The larger of two errors, where NaN is the largest of all.
double worse(double first, double second);

struct Timing {
  std::uint64_t work = 0;
  /// Of whole runs, from host memory to host memory.
  double median_seconds = 0;
  double fastest_seconds = 0;
  double slowest_seconds = 0;
};

/// Runs the job, which should be warm, at least once, and up to nine times within `seconds`.
Timing time_job(const BenchmarkJob& job, double seconds);

/// Bytes a second. A copy within the device counts the bytes read and the bytes written.
struct Bandwidth {
  double copy = 0;
  double upload = 0;
  double download = 0;
};

Bandwidth measure_bandwidth(Device& device);

}  // namespace tracta
