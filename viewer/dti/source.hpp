// What the command line said, beside the scene itself.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mri/tract_io/fibre_file.hpp"
#include "tracta/tracking.hpp"
#include "viewer/dti/request_regions.hpp"
#include "viewer/dti/scene_images.hpp"

namespace tracta::viewer {

struct OfferedFibres {
  /// In the page's list.
  std::string name;
  /// Empty for a named bundle that has no file.
  Path path;
  bool is_shown = true;
  /// Whether it is one of the bundles that `dwi bundles` named.
  bool is_named = false;
  /// As bundles.csv has them, by their columns' keys.
  std::string status;
  std::map<std::string, double> figures;
};

struct SceneSource {
  /// For the page's heading.
  std::string name;
  /// The words that would make `dti track` or `flow` load the same scene on the same device.
  std::string command;
  /// The same for `dwi track`.
  std::string fod_command;
  /// An image on the scene's grid, unless that is only in DICOM.
  Path reference;
  /// Whether FODs come from a scan, and not from a file of them.
  bool deconvolves = false;
  ShellWord shell_word = nullptr;
  std::vector<OfferedFibres> fibres;
  std::vector<OfferedImage> images;
  /// Whether the slices start with the first of them.
  bool shows_first_image = false;
  /// Of a new bundle. 0 leaves the choice to the viewer.
  std::uint64_t seeds = 0;
  /// Of the first bundle, and one of the scene's.
  std::optional<Algorithm> algorithm;
  /// Of the fibre files and of uploads, where they do not say.
  std::optional<mri::VtkSpace> vtk_space;
};

}  // namespace tracta::viewer
