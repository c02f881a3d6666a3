// An atlas as a plain folder: template.nii.gz and bundles/NAME.tck, and optionally labels.nii.gz, labels.tsv
// and credit.txt. Other files in it are ignored.
#pragma once

#include <vector>

#include "base/core/outputs.hpp"
#include "mri/bundles/atlas.hpp"

namespace tracta::mri {

/// $XDG_DATA_HOME/tracta/atlas, or the same under ~/.local/share. Throws where neither is known.
Path default_atlas_folder();

/// Whether there is a template, sound or not.
bool holds_atlas(const Path& folder);

/// The files that `read_atlas` reads, in a fixed order. Refuses a folder that holds no atlas.
std::vector<Path> atlas_files(const Path& folder);

/// The bundles come in the order of their names.
Atlas read_atlas(const Path& folder, const Execution& execution);

/// Creates and fills the files. The caller claims the folder before, and commits afterwards.
void write_atlas(const Atlas& atlas, const Path& folder, Outputs& outputs, const Execution& execution);

}  // namespace tracta::mri
