#include <fmt/core.h>

#include "base/core/text.hpp"
#include "base/device/opencl_api.hpp"
#include "base/device/program_cache.hpp"

namespace tracta {
namespace {

bool compiles(const ClTarget& target, cl_program program, const std::string& options) {
  return opencl().clBuildProgram(program, 1, &target.device, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
}

/// Null where the driver refuses the binary.
ClOwned<cl_program> from_binary(const ClTarget& target, cl_context context, const std::string& binary,
                                const std::string& options) {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  ClOwned<cl_program> program(
      opencl().clCreateProgramWithBinary(context, 1, &target.device, &size, &bytes, nullptr, nullptr));
  if (program && !compiles(target, program.get(), options)) program.reset();
  return program;
}

/// Empty where the driver gives none.
std::string binary_of(cl_program program) {
  std::size_t size = 0;
  opencl().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  const cl_int status = opencl().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes,
                                                  static_cast<void*>(&bytes), nullptr);
  return status == CL_SUCCESS ? binary : std::string();
}

}  // namespace

ClOwned<cl_program> build_opencl_program(const ClTarget& target, cl_context context, const Program& program) {
  // Some drivers print a count of their compiler's warnings on the user's terminal.
  const std::string options =
      target.is_oclgrind ? "-cl-std=CL1.2 -cl-opt-disable -DON_OCLGRIND" : "-cl-std=CL1.2 -w";
  const ProgramCache cache(program.name, fmt::format("{}\n{}\n{}\n{}", target.info.model, target.info.driver,
                                                     options, program.opencl_text));
  if (const std::string binary = cache.load(); !binary.empty()) {
    if (ClOwned<cl_program> cached = from_binary(target, context, binary, options)) return cached;
  }

  const std::string action = fmt::format("compile the kernels of {}", program.name);
  const char* text = program.opencl_text;
  ClOwned<cl_program> built =
      target.create(action, opencl().clCreateProgramWithSource, context, 1, &text, nullptr);
  if (!compiles(target, built.get(), options)) {
    const std::string log =
        cl_text(opencl().clGetProgramBuildInfo, built.get(), target.device, CL_PROGRAM_BUILD_LOG);
    throw DeviceError(target.info.label(), fmt::format("cannot {}: {}", action, trimmed(log)),
                      "Update the device's driver, or give --device cpu");
  }
  cache.store(binary_of(built.get()));
  return built;
}

}  // namespace tracta
