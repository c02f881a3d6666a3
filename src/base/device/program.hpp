#pragma once

#include <string_view>

namespace tracta {

/// One kernel text, as the build embeds it: see tracta_program in cmake/Kernels.cmake.
struct Program {
  std::string_view name;
  const char* opencl_text;
  /// Null in a build without CUDA.
  const void* fatbin;
};

template <class Signature>
struct Kernel {
  const Program* program;
  const char* name;
};

/// The kernel of this name in `tracta::kernels`, with the types of its parameters.
#define TRACTA_KERNEL(program, name) \
  ::tracta::Kernel<decltype(::tracta::kernels::name)> { &::tracta::kernels::program, #name }

}  // namespace tracta
