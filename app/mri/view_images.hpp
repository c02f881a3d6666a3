// The backgrounds and regions that the command line of `dti view` names.
#pragma once

#include <vector>

#include "app/cli/session.hpp"
#include "viewer/dti/scene_images.hpp"

namespace tracta::app {

/// --background, --region and --label-table.
Parameters view_image_parameters();

/// The backgrounds first. Warns of an image that lies wholly outside `scene`.
std::vector<viewer::OfferedImage> given_images(const Arguments& arguments, const Grid& scene, mri::Job& job);

/// A region gets the names in the .tsv beside it, as BIDS and an atlas keep them.
viewer::OfferedImage with_label_names(viewer::OfferedImage image, const Execution& execution);

void refuse_unshown_size(const mri::ImageHeader& header);

}  // namespace tracta::app
