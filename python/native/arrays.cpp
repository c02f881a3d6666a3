#include "python/native/arrays.hpp"

#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/error.hpp"

namespace tracta::python {
namespace {

SampleType sample_type_of(const VolumeArray& array) {
  for (int code = 0; code <= static_cast<int>(SampleType::float64); ++code) {
    const auto type = static_cast<SampleType>(code);
    if (mri::visit_sample_type(type, []<class Stored>(Stored) { return nb::dtype<Stored>(); }) ==
        array.dtype())
      return type;
  }
  throw UsageError("an image needs integers or floats.");
}

bool has_first_axis_fastest(const VolumeArray& array) {
  std::int64_t stride = 1;
  for (std::size_t axis = 0; axis < 4; ++axis) {
    if (array.shape(axis) > 1 && array.stride(axis) != stride) return false;
    stride *= static_cast<std::int64_t>(array.shape(axis));
  }
  return true;
}

/// With volumes fastest, as in C order, a row's cache lines serve the next volumes too.
template <class Stored>
void gather_slab(const VolumeArray& array, std::int64_t y, Stored* samples) {
  const std::span<const std::int64_t, 4> size(array.shape_ptr(), 4);
  const std::span<const std::int64_t, 4> stride(array.stride_ptr(), 4);
  const std::int64_t width = size[0];
  const std::int64_t step = stride[0];
  for (std::int64_t z = 0; z < size[2]; ++z) {
    for (std::int64_t volume = 0; volume < size[3]; ++volume) {
      const Stored* from =
          static_cast<const Stored*>(array.data()) + y * stride[1] + z * stride[2] + volume * stride[3];
      Stored* const to = samples + ((volume * size[2] + z) * size[1] + y) * width;
      for (std::int64_t x = 0; x < width; ++x) to[x] = from[x * step];
    }
  }
}

}  // namespace

void take_samples(const VolumeArray& array, Image& image, const Execution& execution) {
  image.type = sample_type_of(array);
  if (has_first_axis_fastest(array)) {
    image.samples = std::shared_ptr<const void>(array.data(), [](const void*) {});
    return;
  }
  const std::shared_ptr<void> samples = allocate_pages(array.nbytes());
  parallel_for(thread_count(execution), array.shape(1), [&](std::size_t y, unsigned) {
    throw_if_cancelled(execution);
    mri::visit_sample_type(image.type, [&]<class Stored>(Stored) {
      gather_slab(array, static_cast<std::int64_t>(y), static_cast<Stored*>(samples.get()));
    });
  });
  image.samples = samples;
}

NewArray array_over(const std::shared_ptr<const void>& memory, std::initializer_list<std::size_t> shape,
                    nb::dlpack::dtype type, char order) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule owner(new Owner(memory), [](void* held) noexcept { delete static_cast<Owner*>(held); });
  return {const_cast<void*>(memory.get()), shape, owner, {}, type, nb::device::cpu::value, 0, order};
}

}  // namespace tracta::python
