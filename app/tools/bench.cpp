#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "app/commands.hpp"
#include "app/tools/selftest_list.hpp"
#include "base/core/text.hpp"
#include "base/device/placement.hpp"

namespace tracta::app {
namespace {

constexpr std::string_view kBenchColumns =
    "{:>11} {:>10} {:>17} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9} {:>7} {:>7}  {}";

/// One device or the host alone, or several devices that share each job.
struct Contender {
  std::string name;
  /// Of a single device only.
  std::shared_ptr<Device> device;
  Bandwidth bandwidth;
};

std::string in_milliseconds(double seconds) { return fmt::format("{:.2f}", 1e3 * seconds); }

Contender start_contender(Session& session, const std::string& name) {
  const Placement placement = place_job(execution_on(session, name));
  if (placement.devices.empty()) return {name};

  const std::shared_ptr<Device>& device = placement.devices.front();
  const Bandwidth bandwidth = measure_bandwidth(*device);
  print_row(session,
            fmt::format("{}: start {:.2f} s, copy {:.1f} GB/s, upload {:.1f} GB/s, download {:.1f} GB/s{}",
                        device->info().label(), device->start_seconds(), bandwidth.copy / 1e9,
                        bandwidth.upload / 1e9, bandwidth.download / 1e9,
                        device->info().is_gpu ? "" : ". It is not a GPU."));
  session.summary()["devices"].push_back({{"name", name},
                                          {"model", device->info().model},
                                          {"gpu", device->info().is_gpu},
                                          {"start_seconds", device->start_seconds()},
                                          {"copy_bytes_per_second", bandwidth.copy},
                                          {"upload_bytes_per_second", bandwidth.upload},
                                          {"download_bytes_per_second", bandwidth.download}});
  return {name, device, bandwidth};
}

/// The CPU, each device alone, then the first two devices of an API together, then three, and so on.
std::vector<Contender> start_contenders(Session& session) {
  std::vector<Contender> contenders;
  std::vector<Contender> teams;
  std::map<std::string, std::string> team_of_api;
  for (const std::string& name : devices_under_test(session)) {
    contenders.push_back(start_contender(session, name));
    std::string& team = team_of_api[name.substr(0, name.find(':'))];
    if (!team.empty()) teams.push_back({fmt::format("{},{}", team, name)});
    team = team.empty() ? name : teams.back().name;
  }
  std::ranges::stable_partition(contenders, [](const Contender& each) { return !each.device; });
  contenders.insert(contenders.end(), teams.begin(), teams.end());
  return contenders;
}

struct Outcome {
  /// Of a run.
  double seconds = 0;
  /// With the CPU, so it has none itself.
  std::optional<Agreement> agreement;
};

/// `on_cpu` is the CPU's output at this size. It is filled here if it is empty.
Outcome bench_once(Session& session, const Benchmark& benchmark, std::uint64_t size,
                   const Contender& contender, double longest_run, BenchmarkOutput& on_cpu) {
  const std::string cpu(device_name(CpuBackend::simd));
  if (contender.name != cpu && on_cpu.empty()) benchmark.prepare(size, execution_on(session, cpu))(&on_cpu);
  const BenchmarkJob job = benchmark.prepare(size, execution_on(session, contender.name));
  // This run also warms the job up.
  BenchmarkOutput output;
  job(&output);
  std::optional<Agreement> agreement;
  if (contender.name == cpu) {
    on_cpu = std::move(output);
  } else {
    agreement = compare_outputs(benchmark, output, on_cpu);
  }
  const Timing timing = time_job(job, longest_run / 4);
  const auto millions_a_second = [&](double seconds) {
    const double rate = static_cast<double>(timing.work) / seconds / 1e6;
    return rate < 1 ? fmt::format("{:.3g}", rate) : fmt::format("{:.2f}", rate);
  };
  Json row{{"name", benchmark.name},
           {"device", contender.name},
           {"size", size},
           {"size_unit", benchmark.size_unit},
           {"work", timing.work},
           {"work_unit", benchmark.work_unit},
           {"seconds", timing.median_seconds},
           {"fastest_seconds", timing.fastest_seconds},
           {"slowest_seconds", timing.slowest_seconds}};
  if (agreement) {
    row.update({{"compared", agreement->compared},
                {"differing", agreement->differing},
                {"largest_difference", agreement->largest_difference},
                {"agrees", agreement->holds}});
  }
  std::array<std::string, 6> apart;
  if (contender.device) {
    const DeviceTimes times = contender.device->measure([&] { job(nullptr); });
    const double kernel_bandwidth = static_cast<double>(times.transferred_bytes) / times.kernel;
    row.update({{"upload_seconds", times.upload},
                {"kernel_seconds", times.kernel},
                {"download_seconds", times.download},
                {"transferred_bytes", times.transferred_bytes}});
    apart = {in_milliseconds(times.upload),
             in_milliseconds(times.kernel),
             in_milliseconds(times.download),
             millions_a_second(times.kernel),
             fmt::format("{:.1f}", kernel_bandwidth / 1e9),
             fmt::format("{:.0f}%", 100 * kernel_bandwidth / contender.bandwidth.copy)};
  }
  print_row(
      session,
      fmt::format(kBenchColumns, with_commas(size), in_milliseconds(timing.median_seconds),
                  in_milliseconds(timing.fastest_seconds) + "-" + in_milliseconds(timing.slowest_seconds),
                  millions_a_second(timing.median_seconds), apart[0], apart[1], apart[2], apart[3], apart[4],
                  apart[5], agreement ? (agreement->holds ? "agrees" : "WRONG") : "", contender.name));
  session.summary()["results"].push_back(row);
  return {timing.median_seconds, agreement};
}

/// Adds a line to `faults` for each output that is not the CPU's.
void bench_sizes(Session& session, const Benchmark& benchmark, const std::vector<Contender>& contenders,
                 double longest_run, std::vector<std::string>& faults) {
  std::vector<double> seconds_per_item(contenders.size());
  for (const std::uint64_t size : benchmark.sizes) {
    // The CPU goes on for as long as any device does, since it has to give the output to compare with.
    const auto is_quick = [&](double seconds) { return seconds * static_cast<double>(size) <= longest_run; };
    if (std::ranges::none_of(seconds_per_item, is_quick)) return;
    BenchmarkOutput on_cpu;
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (!is_quick(seconds_per_item[i]) && contenders[i].name != device_name(CpuBackend::simd)) continue;
      const Outcome outcome = bench_once(session, benchmark, size, contenders[i], longest_run, on_cpu);
      seconds_per_item[i] = outcome.seconds / static_cast<double>(size);
      if (!outcome.agreement || outcome.agreement->holds) continue;
      faults.push_back(fmt::format(
          "{}: its output is not the CPU's: {} of {} numbers differ, by up to {:.2g}, at {} {} of: {}.",
          contenders[i].name, with_commas(outcome.agreement->differing),
          with_commas(outcome.agreement->compared), outcome.agreement->largest_difference, with_commas(size),
          benchmark.size_unit, benchmark.name));
    }
  }
}

/// 0 where none is a GPU.
std::uint64_t least_gpu_memory(const std::vector<Contender>& contenders) {
  std::uint64_t least = 0;
  for (const Contender& contender : contenders) {
    if (!contender.device || !contender.device->info().is_gpu) continue;
    const std::uint64_t bytes = contender.device->info().memory_bytes;
    least = least == 0 ? bytes : std::min(least, bytes);
  }
  return least;
}

void run_bench(Session& session) {
  const Arguments& arguments = session.arguments();
  const double longest_run = arguments.number("--seconds", kPositive);
  std::optional<std::size_t> only_area;
  if (arguments.given("AREA")) only_area = arguments.choice<std::size_t>("AREA");

  const std::vector<Contender> contenders = start_contenders(session);
  std::vector<SelfTests> areas = all_selftests(least_gpu_memory(contenders));
  if (only_area) areas = {areas.at(*only_area)};
  std::vector<std::string> faults;
  for (const SelfTests& area : areas) {
    for (const Benchmark& benchmark : area.benchmarks) {
      print_row(session, fmt::format("\n{} (times in ms, rates in million {} a second)", benchmark.name,
                                     benchmark.work_unit));
      print_row(session,
                fmt::format(kBenchColumns, benchmark.size_unit, "whole job", "range", "rate", "upload",
                            "kernel", "download", "its rate", "its GB/s", "of copy", "output", "device"));
      bench_sizes(session, benchmark, contenders, longest_run, faults);
    }
  }
  if (!faults.empty()) {
    throw Error(fmt::format("{}\nDo not trust such a device: update its driver, or use another.",
                            fmt::join(faults, "\n")));
  }
}

}  // namespace

Command bench_command() {
  std::vector<std::string> areas;
  for (const SelfTests& selftests : all_selftests()) areas.push_back(selftests.area);
  return {"bench",
          "Time a device, with transfers and kernels apart; without --device, every usable one",
          "tracta bench dti --device cpu,cuda",
          {{"AREA", "", "The workload to time (default: all)", "", areas},
           {"--seconds", "S", "Leave out the sizes of which one run would take longer", "2"}},
          run_bench};
}

}  // namespace tracta::app
