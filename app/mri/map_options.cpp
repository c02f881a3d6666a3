#include "app/mri/map_options.hpp"

#include "app/cli/tables.hpp"
#include "app/mri/inputs.hpp"
#include "mri/tract_io/bundle_maps.hpp"

namespace tracta::app {

Parameter map_parameter(bool required) {
  return {.name = "--map",
          .value = "NAME=FILE",
          .help = "An image to sample, and its name in the table. {folder} is each fibre file's own folder",
          .required = required,
          .repeats = true};
}

BundleMaps::BundleMaps(Session& session, const std::vector<std::string>& fibre_files)
    : job_(job_of(session)), files_(fibre_files.size()) {
  for (const auto& [name, map] : named_values(session, "--map", "fa=fit/fa.nii.gz")) {
    names_.push_back(name);
    for (std::size_t i = 0; i < fibre_files.size(); ++i)
      files_[i].push_back(mri::map_for_fibres(fibre_files[i], map));
  }
}

const std::vector<mri::MapSampler>& BundleMaps::samplers_for(std::size_t fibre_file) {
  const std::vector<Path>& wanted = files_[fibre_file];
  // One file's maps must match each other, but not another file's.
  job_.placed_image = job_.unplaced_image = Path();
  for (std::size_t map = 0; map < wanted.size(); ++map) {
    if (map == samplers_.size()) {
      loaded_.push_back(mri::load_header(wanted[map], job_));
      samplers_.emplace_back(mri::load_scalar_image(loaded_[map], job_));
    } else if (wanted[map] != loaded_[map].path) {
      loaded_[map] = mri::load_header(wanted[map], job_);
      samplers_[map] = mri::MapSampler(mri::load_scalar_image(loaded_[map], job_));
    } else {
      mri::note_image(loaded_[map], job_);
    }
  }
  return samplers_;
}

}  // namespace tracta::app
