#include "device/host_form.hpp"

#include "core/text.hpp"
#include "tracta/error.hpp"

namespace tracta {

HostForm choose_host_form(const Execution& execution) {
  if (execution.device == "auto" || execution.device == "cpu") return HostForm::simd;
  if (execution.device == "reference") return HostForm::reference;
  throw UsageError("--device takes auto, cpu or reference, not " + excerpt(execution.device) + ".");
}

std::string_view device_name(HostForm form) { return form == HostForm::simd ? "cpu" : "reference"; }

}  // namespace tracta
