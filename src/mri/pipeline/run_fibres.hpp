// The fibres of a whole brain in `run`, with their weights and their connectome.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "mri/pipeline/connectome_step.hpp"
#include "mri/pipeline/track_step.hpp"
#include "mri/report/scan_sections.hpp"

namespace tracta::mri {

/// It reads the fibres again from their file, and so does not hold them. The other files go beside that one.
class WholeBrainFibres {
 public:
  /// Tracks on the FODs, or on the fit's tensors where they are null. `file` and `job` must outlive it.
  WholeBrainFibres(const FitStep& fit, const Image* fod, std::uint64_t seeds, OutputFile& file,
                   const Job& job);

  const TrackStep& tracking() const { return tracking_; }
  /// Writes weights.txt.
  Summary weigh(const Image& fod);
  /// After `weigh`. Writes connectome.csv with a row for every label that has a name, so that all the scans
  /// of a study have matrices of one size, and labels.nii.gz and labels.tsv.
  Summary connect(const Image& labels, const std::map<std::int64_t, std::string>& names);

  /// These refer to this object.
  Section section(double scale) const { return fibres_section(tracking_.tracking, sample_.fibres(), scale); }
  Section connectome_section() const;

 private:
  FibreSource reread() const;
  OutputFile& create_beside(const char* name) const;

  OutputFile& file_;
  const Job& job_;
  ImageSpace space_;
  FibreSample sample_;
  GivenWeights weights_{"weights.txt"};
  TrackStep tracking_;
  Connectome connectome_;
};

}  // namespace tracta::mri
