// The OpenCL 1.2 functions that Tracta calls, found at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/device/backend.hpp"
#include "base/device/shared_library.hpp"

namespace tracta {

struct OpenClApi {
  SharedLibrary library{"libOpenCL.so.1"};
  TRACTA_IMPORT(clGetPlatformIDs);
  TRACTA_IMPORT(clGetPlatformInfo);
  TRACTA_IMPORT(clGetDeviceIDs);
  TRACTA_IMPORT(clGetDeviceInfo);
  TRACTA_IMPORT(clCreateContext);
  TRACTA_IMPORT(clReleaseContext);
  TRACTA_IMPORT(clCreateCommandQueue);
  TRACTA_IMPORT(clReleaseCommandQueue);
  TRACTA_IMPORT(clCreateBuffer);
  TRACTA_IMPORT(clReleaseMemObject);
  TRACTA_IMPORT(clCreateProgramWithSource);
  TRACTA_IMPORT(clCreateProgramWithBinary);
  TRACTA_IMPORT(clBuildProgram);
  TRACTA_IMPORT(clGetProgramInfo);
  TRACTA_IMPORT(clGetProgramBuildInfo);
  TRACTA_IMPORT(clReleaseProgram);
  TRACTA_IMPORT(clCreateKernel);
  TRACTA_IMPORT(clSetKernelArg);
  TRACTA_IMPORT(clReleaseKernel);
  TRACTA_IMPORT(clEnqueueMapBuffer);
  TRACTA_IMPORT(clEnqueueUnmapMemObject);
  TRACTA_IMPORT(clEnqueueWriteBuffer);
  TRACTA_IMPORT(clEnqueueReadBuffer);
  TRACTA_IMPORT(clEnqueueCopyBuffer);
  TRACTA_IMPORT(clEnqueueNDRangeKernel);
  TRACTA_IMPORT(clEnqueueMarkerWithWaitList);
  TRACTA_IMPORT(clFlush);
  TRACTA_IMPORT(clFinish);
  TRACTA_IMPORT(clWaitForEvents);
  TRACTA_IMPORT(clGetEventProfilingInfo);
  TRACTA_IMPORT(clReleaseEvent);
};

const OpenClApi& opencl();

struct ClRelease {
  void operator()(cl_context context) const { opencl().clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { opencl().clReleaseCommandQueue(queue); }
  void operator()(cl_mem buffer) const { opencl().clReleaseMemObject(buffer); }
  void operator()(cl_program program) const { opencl().clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { opencl().clReleaseKernel(kernel); }
  void operator()(cl_event event) const { opencl().clReleaseEvent(event); }
};

template <class Handle>
using ClOwned = std::unique_ptr<std::remove_pointer_t<Handle>, ClRelease>;

/// The text that one of the clGet...Info functions gives, or nothing where it fails.
template <class Query, class... Arguments>
std::string cl_text(Query* query, Arguments... arguments) {
  std::size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size + 1, '\0');
  query(arguments..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

/// One device, as its driver is asked for things.
struct ClTarget {
  cl_device_id device = nullptr;
  DeviceInfo info;
  /// A simulator that looks for faults, and must see the kernels as they are written.
  bool is_oclgrind = false;
  /// PoCL may abort the process where launches of one kernel overlap, even on two devices: it loads the
  /// kernel anew for each larger grid, and then counts an earlier launch's end against the newest copy.
  bool runs_one_launch_at_a_time = false;

  /// `action` completes "cannot ...".
  void check(cl_int status, std::string_view action) const;

  /// Calls a function that returns a new object, and takes the place for its status last.
  template <class Handle, class... Parameters, class... Arguments>
  ClOwned<Handle> create(std::string_view action, Handle (*function)(Parameters...),
                         Arguments... arguments) const {
    cl_int status = CL_SUCCESS;
    ClOwned<Handle> made(function(arguments..., &status));
    check(status, action);
    return made;
  }
};

std::unique_ptr<DeviceBackend> open_opencl_device(const ClTarget& target);

/// Compiles a program, or takes it from the user's cache.
ClOwned<cl_program> build_opencl_program(const ClTarget& target, cl_context context, const Program& program);

}  // namespace tracta
