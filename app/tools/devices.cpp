#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/tools/selftest_list.hpp"
#include "base/core/threads.hpp"
#include "base/device/placement.hpp"
#include "base/device/registry.hpp"

namespace tracta::app {
namespace {

void list_device(Session& session, std::string_view name, std::string_view description,
                 const Obstacle& obstacle, const Json& details = Json::object()) {
  Json entry{{"name", name}, {"usable", !obstacle}};
  entry.update(details);
  if (obstacle) entry["reason"] = fmt::format("{}. {}.", obstacle.cause, obstacle.cure);
  const std::string reason = entry.value("reason", "");
  print_row(session, fmt::format("{:<11}{:<10}{}{}{}", name, obstacle ? "unusable" : "usable", description,
                                 obstacle && !description.empty() ? ": " : "", reason));
  session.summary()["devices"].push_back(entry);
}

void list_found(Session& session, const FoundDevice& found) {
  const DeviceInfo& info = found.info;
  list_device(
      session, info.name,
      fmt::format("{}, {:.1f} GiB, {}{}", info.model, static_cast<double>(info.memory_bytes) / (1 << 30),
                  info.driver, info.is_gpu ? "" : "; it is only the CPU, so auto never takes it"),
      found.obstacle,
      {{"model", info.model},
       {"driver", info.driver},
       {"gpu", info.is_gpu},
       {"memory_bytes", info.memory_bytes},
       {"largest_buffer_bytes", info.largest_buffer_bytes}});
}

void run_devices(Session& session) {
  list_device(session, device_name(CpuBackend::simd),
              fmt::format("Vector code on {} threads", thread_count(session.execution())), {});
  list_device(session, device_name(CpuBackend::reference), "Plain code in double precision, for checking",
              {});
  for (const Api api : {Api::cuda, Api::opencl}) {
    const Discovery& discovery = discover(api);
    if (discovery.obstacle) list_device(session, api_name(api), "", discovery.obstacle);
    for (const FoundDevice& found : discovery.devices) list_found(session, found);
  }
}

}  // namespace

Command devices_command() {
  return {"devices",
          "List what --device can name, and why the rest cannot be used",
          "tracta devices",
          {},
          run_devices};
}

}  // namespace tracta::app
