// The maps that a command samples.
#pragma once

#include <string>
#include <vector>

#include "app/cli/session.hpp"
#include "mri/pipeline/inputs.hpp"
#include "mri/tracts/measures.hpp"

namespace tracta::app {

/// The option --map.
Parameter map_parameter(bool required);

/// The maps of --map, which may differ from one file of fibres to the next.
class BundleMaps {
 public:
  /// Refuses at once a map that seems to be of another subject than one of the files.
  BundleMaps(Session& session, const std::vector<std::string>& fibre_files);

  const std::vector<std::string>& names() const { return names_; }
  /// Loads those that the file before it did not have.
  const std::vector<mri::MapSampler>& samplers_for(std::size_t fibre_file);
  /// The fibres, held against those maps.
  mri::FibreSource matched(mri::FibreSource fibres) const {
    return mri::matched_with_images(std::move(fibres), job_);
  }

 private:
  mri::Job job_;
  std::vector<std::string> names_;
  /// Indexed [fibre file][map].
  std::vector<std::vector<Path>> files_;
  std::vector<mri::ImageHeader> loaded_;
  std::vector<mri::MapSampler> samplers_;
};

}  // namespace tracta::app
