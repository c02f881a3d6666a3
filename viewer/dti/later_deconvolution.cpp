#include "viewer/dti/later_deconvolution.hpp"

#include "base/core/input_watch.hpp"
#include "viewer/dti/file_marks.hpp"

namespace tracta::viewer {

FodMaker later_deconvolution(const mri::ImageHeader& scan, const mri::GradientSource& gradients,
                             const mri::FodSettings& settings, const std::vector<Path>& inputs,
                             const Execution& execution) {
  return [=, marks = FileMarks(inputs)] {
    marks.refuse_changes();
    mri::FodInput input;
    mri::Job job{execution};
    watch_inputs(
        [&] { input = mri::load_or_fit_fods(mri::note_image(scan, job), gradients, settings, job); });
    return input;
  };
}

}  // namespace tracta::viewer
