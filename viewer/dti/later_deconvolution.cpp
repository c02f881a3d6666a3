#include "viewer/dti/later_deconvolution.hpp"

#include <map>

#include "base/core/input_watch.hpp"

namespace tracta::viewer {
namespace {

/// Its time and size, which are the same for every file that is missing.
std::pair<std::filesystem::file_time_type, std::uintmax_t> marks_of(const Path& file) {
  std::error_code missing;
  return {last_write_time(file, missing), file_size(file, missing)};
}

}  // namespace

FodMaker later_deconvolution(const mri::ImageHeader& scan, const mri::GradientSource& gradients,
                             const mri::FodSettings& settings, const std::vector<Path>& inputs,
                             const Execution& execution) {
  std::map<Path, decltype(marks_of({}))> marks;
  for (const Path& file : inputs) {
    if (std::error_code missing; is_regular_file(file, missing)) marks[file] = marks_of(file);
  }
  return [=] {
    for (const auto& [file, earlier] : marks) {
      if (marks_of(file) != earlier)
        throw file_error(file, "it has changed since the viewer opened it", "Start the viewer again");
    }
    mri::FodInput input;
    mri::Job job{execution};
    watch_inputs(
        [&] { input = mri::load_or_fit_fods(mri::note_image(scan, job), gradients, settings, job); });
    return input;
  };
}

}  // namespace tracta::viewer
