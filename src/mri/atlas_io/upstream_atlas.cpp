#include "mri/atlas_io/upstream_atlas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/core/memory.hpp"
#include "base/io/byte_source.hpp"
#include "mri/atlas_io/dsi_studio.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/label_table.hpp"

namespace tracta::mri {
namespace {

constexpr PinnedFile kUpstreamTemplate{"ICBM152_adult.fib.gz", 3'487'816,
                                       "c6b39bbbbbee090d070e26c8b1b9fb943e89eeca19ec6f133d88ca9bd461ed99"};
constexpr PinnedFile kUpstreamFibres{"ICBM152_adult.tt.gz", 3'121'495,
                                     "481d62767b77e4196ff74dcbc444b0cf302d9e86bdd7fc7a92ffcbc13e0adc93"};
constexpr PinnedFile kUpstreamNames{"ICBM152_adult.tt.gz.txt", 4'214,
                                    "20d9ca860c4395fa8d1c4296eef35cc3d7773ad7742800ec90f074c266769125"};
constexpr PinnedFile kUpstreamLabels{"CerebrA.nii.gz", 368'875,
                                     "40c3d8079627fdc2614d80cd70f3cfd14495ee3e9923a5ef7cca52c94d468e00"};
constexpr PinnedFile kUpstreamLabelNames{"CerebrA.txt", 2'502,
                                         "ba66406c9efd67fe4064c79ef87f5a738015ac6180c24a2f2657f72f4b0829a3"};
constexpr PinnedFile kUpstreamLicence{"CerebrA.license.txt", 911,
                                      "85e37b2737820e42299de391ca70b89acaca12c6cf26e850b62c5ed8a7e33015"};

/// The template's voxel. The files have a point every 0.5 mm, which would only slow every scan's search.
constexpr double kUpstreamStepMm = 2;

constexpr std::string_view kUpstreamConditions =
    R"(This atlas is not part of Tracta, and Tracta's licence does not cover it. These terms apply to its use:

- The template, by Fang-Cheng Yeh, is the mean of 1,065 adults of the Human Connectome Project (HCP), and is
  under the WU-Minn HCP Open Access Data Use Terms. In short: do not try to identify or contact a participant,
  follow your institution's rules, pass on the data and what is derived from them only under the same terms,
  and acknowledge the HCP. The full terms are at
  https://www.humanconnectome.org/study/hcp-young-adult/document/wu-minn-hcp-consortium-open-access-data-use-terms
- The bundles, by the same author and from the same scans, are under CC BY-SA 4.0: credit him, say what was
  changed, and share what you make of them under that licence. They also need the HCP's acknowledgement.
  https://creativecommons.org/licenses/by-sa/4.0/
- The labels (CerebrA) are copyright Louis Collins, Montreal Neurological Institute, McGill University. They
  may be used for any purpose, without warranty, if every copy keeps the notice in labels-licence.txt.

Tracta changes the files' formats, shortens the bundles' names, and thins their points to steps of up to 2 mm.
)";

/// The HCP's terms prescribe the words of the acknowledgement.
constexpr std::string_view kUpstreamCredit =
    R"(Template and bundles: Yeh FC (2022). Population-based tract-to-region connectome of the human brain and its
hierarchical topology. Nature Communications 13, 4933. doi:10.1038/s41467-022-32595-4

Labels: Manera AL, Dadar M, Fonov V, Collins DL (2020). CerebrA, registration and manual label correction of
Mindboggle-101 atlas for MNI-ICBM152 template. Scientific Data 7, 237. doi:10.1038/s41597-020-0557-9

Acknowledgement: "Data were provided in part by the Human Connectome Project, WU-Minn Consortium (Principal
Investigators: David Van Essen and Kamil Ugurbil; 1U54MH091657) funded by the 16 NIH Institutes and Centers
that support the NIH Blueprint for Neuroscience Research; and by the McDonnell Center for Systems Neuroscience
at Washington University."
)";

/// The file has its 102 labels as floats, which every scan would have to unpack.
Image labels_as_bytes(const Image& labels) {
  const Image floats = as_float32(labels);
  const auto bytes = allocate_zeroed<std::uint8_t>(sample_count(labels));
  std::ranges::transform(float_samples(floats), bytes.get(),
                         [](float label) { return static_cast<std::uint8_t>(label); });
  return {labels.grid, 1, SampleType::uint8, bytes};
}

}  // namespace

std::span<const PinnedFile> upstream_files() {
  static constexpr std::array kFiles{kUpstreamTemplate, kUpstreamFibres,     kUpstreamNames,
                                     kUpstreamLabels,   kUpstreamLabelNames, kUpstreamLicence};
  return kFiles;
}

std::string upstream_terms() {
  return fmt::format("{}\nA paper, a poster or a talk that uses the atlas owes this credit:\n\n{}",
                     kUpstreamConditions, kUpstreamCredit);
}

UpstreamAtlas read_upstream_atlas(const Path& folder, const Execution& execution) {
  const FibTemplate mean = read_fib_template(folder / kUpstreamTemplate.name);
  const Image labels = read_image(read_image_header(folder / kUpstreamLabels.name, execution), execution);
  return {{.anisotropy = mean.anisotropy,
           .bundles =
               read_tt_bundles(folder / kUpstreamFibres.name, folder / kUpstreamNames.name, kUpstreamStepMm),
           .labels = labels_as_bytes(labels),
           .label_names = read_label_table(folder / kUpstreamLabelNames.name),
           .credit = std::string(kUpstreamCredit)},
          mean.isotropic,
          mean.peaks,
          open_file(folder / kUpstreamLicence.name)->read_text(kUpstreamLicence.bytes)};
}

}  // namespace tracta::mri
