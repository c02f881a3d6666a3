#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include "base/core/progress.hpp"
#include "picture/histogram/histogram.hpp"
#include "picture/io/picture_file.hpp"
#include "python/native/arrays.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"

namespace tracta::python {
namespace {

Channels channels_named(const std::string& name) {
  return choice_of<Channels>("channels", name, std::array{"grey", "rgb"});
}

NewArray histogram_of_file(const Path& path, const std::string& channels, const Execution& settings) {
  return rows_from<std::uint64_t>(result_of_job(settings, [&](const Execution& execution) {
    const auto open = [&] {
      std::unique_ptr<picture::PictureReader> picture = picture::open_picture(path);
      if (picture->pages > 1)
        warn(execution,
             fmt::format("{}: only the first of its {} pages is counted.", path.string(), picture->pages));
      return picture;
    };
    return picture::histogram_of_bands(open, channels_named(channels), execution).counts;
  }));
}

/// Rows, columns and one to four samples of 8 or 16 bits, with no gap within a row.
NewArray histogram_of_array(const nb::ndarray<nb::ro, nb::ndim<3>, nb::device::cpu>& array,
                            const std::string& channels, const Execution& settings) {
  const Pixels pixels{array.data(),
                      array.shape(1),
                      array.shape(0),
                      array.stride(0) * static_cast<std::ptrdiff_t>(array.itemsize()),
                      static_cast<PixelLayout>(array.shape(2) - 1),
                      array.dtype().bits};
  return rows_from<std::uint64_t>(result_of_job(settings, [&](const Execution& execution) {
    return histogram(pixels, channels_named(channels), execution).counts;
  }));
}

}  // namespace

void bind_image(nb::module_& module) {
  module.def("histogram_of_file", histogram_of_file).def("histogram_of_array", histogram_of_array);
}

}  // namespace tracta::python
