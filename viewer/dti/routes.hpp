// What the page of `dti view` may ask. The routes are private to the page, and change with it.
#pragma once

#include <string>
#include <vector>

#include "base/core/failure.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "viewer/dti/scene.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {

/// What the command line said, beside the scene itself.
struct SceneSource {
  /// For the page's heading.
  std::string name;
  /// The words that would make `dti track` or `flow` load the same scene on the same device.
  std::string command;
  /// The same for `dwi track`.
  std::string fod_command;
  /// Fibre files to show from the start.
  std::vector<Path> fibre_files;
  /// Of a new bundle. 0 leaves the choice to the viewer.
  std::uint64_t seeds = 0;
  /// Of the first bundle, and one of the scene's.
  std::optional<Algorithm> algorithm;
  /// Of those files and of uploads, where they do not say.
  std::optional<mri::VtkSpace> vtk_space;
};

/// The page and all that it asks for. The scene must outlive the routes.
Routes dti_routes(const Scene& scene, const SceneSource& source, const Execution& execution);

}  // namespace tracta::viewer
