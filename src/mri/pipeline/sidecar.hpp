// What a scan's sidecar or header says of its acquisition, in BIDS's keys. Only listed keys are kept, so that
// nothing about the person, the place or the time reaches an output.
#pragma once

#include <nlohmann/json.hpp>

#include "mri/volume_io/image_header.hpp"

namespace tracta::mri {

using Sidecar = nlohmann::ordered_json;

/// The listed keys, each with its proper type. Refuses, in the name of `file`, a senseless value of a key on
/// which the cleaning depends, and leaves out that of any other.
Sidecar listed_keys(const HeaderKeys& keys, const Path& file);

/// For the header of a .mif or a NRRD. Leaves out what does not fit on one line as a plain value or list.
HeaderKeys as_header_keys(const Sidecar& sidecar);

/// The sidecar comes first, then what the header holds in other ways, then the defaults.
Acquisition acquisition_of(const Sidecar& sidecar, const ImageHeader& header);

/// BIDS's total readout time, stated, derived or estimated, for a phase encoding along an axis of so many
/// voxels. 0 where it is not known.
double readout_seconds(const Sidecar& sidecar, std::size_t voxels);

/// The sidecar, changed to say what `acquisition` does. Phase encodings that differ are left out.
Sidecar with_acquisition(Sidecar sidecar, const Acquisition& acquisition, const Grid& grid);

/// False also where there are none.
bool has_one_phase_encoding(const Acquisition& acquisition);

}  // namespace tracta::mri
