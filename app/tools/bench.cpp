#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "app/commands.hpp"
#include "app/tools/selftest_list.hpp"
#include "base/core/text.hpp"
#include "base/device/placement.hpp"

namespace tracta::app {
namespace {

constexpr std::string_view kBenchColumns =
    "{:>11} {:>10} {:>17} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9} {:>7}  {}";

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

/// Each alone, then the first two devices of an API together, then three, and so on.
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
  contenders.insert(contenders.end(), teams.begin(), teams.end());
  return contenders;
}

/// Returns the seconds of a run.
double bench_once(Session& session, const Benchmark& benchmark, std::uint64_t size,
                  const Contender& contender, double longest_run) {
  const Execution execution = execution_on(session, contender.name);
  const BenchmarkJob job = benchmark.prepare(size, execution);
  const Timing timing = time_job(job, longest_run / 4);
  const auto millions_a_second = [&](double seconds) {
    return fmt::format("{:.2f}", static_cast<double>(timing.work) / seconds / 1e6);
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
  std::array<std::string, 6> apart;
  if (contender.device) {
    // The first run pays for the larger buffers.
    contender.device->measure(job);
    const DeviceTimes times = contender.device->measure(job);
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
  print_row(session, fmt::format(kBenchColumns, with_commas(size), in_milliseconds(timing.median_seconds),
                                 in_milliseconds(timing.fastest_seconds) + "-" +
                                     in_milliseconds(timing.slowest_seconds),
                                 millions_a_second(timing.median_seconds), apart[0], apart[1], apart[2],
                                 apart[3], apart[4], apart[5], contender.name));
  session.summary()["results"].push_back(row);
  return timing.median_seconds;
}

void bench_sizes(Session& session, const Benchmark& benchmark, const Contender& contender,
                 double longest_run) {
  double seconds_per_item = 0;
  for (const std::uint64_t size : benchmark.sizes) {
    if (seconds_per_item * static_cast<double>(size) > longest_run) return;
    seconds_per_item =
        bench_once(session, benchmark, size, contender, longest_run) / static_cast<double>(size);
  }
}

void run_bench(Session& session) {
  const Arguments& arguments = session.arguments();
  const double longest_run = arguments.number("--seconds", kPositive);
  std::vector<SelfTests> areas = all_selftests();
  if (arguments.given("AREA")) areas = {areas.at(arguments.choice<std::size_t>("AREA"))};

  const std::vector<Contender> contenders = start_contenders(session);
  for (const SelfTests& area : areas) {
    for (const Benchmark& benchmark : area.benchmarks) {
      print_row(session, fmt::format("\n{} (times in ms, rates in million {} a second)", benchmark.name,
                                     benchmark.work_unit));
      print_row(session,
                fmt::format(kBenchColumns, benchmark.size_unit, "whole job", "range", "rate", "upload",
                            "kernel", "download", "its rate", "its GB/s", "of copy", "device"));
      for (const Contender& contender : contenders) bench_sizes(session, benchmark, contender, longest_run);
    }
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
