// From a scan's maps and an atlas to named bundles, with their measures and their files.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mri/bundles/atlas.hpp"
#include "mri/bundles/bundles.hpp"
#include "mri/bundles/options.hpp"
#include "mri/pipeline/job.hpp"
#include "mri/report/scan_report.hpp"

namespace tracta::mri {

/// An atlas and the bundles to look for. Any number of scans may share one, on any threads.
struct BundlePlan {
  std::shared_ptr<const Atlas> atlas;
  std::vector<WantedBundle> wanted;
  Path folder;
  /// Of what the atlas holds and of the names wanted, to tell whether results are still current.
  std::uint32_t checksum = 0;
  BundleOptions options;
};

/// Whether `atlas install` has left an atlas in the default folder.
bool has_default_atlas();

/// Without a folder it reads the default atlas. `names` are as `choose_bundles` takes them. Call it before
/// the long work, so that a mistake in either is refused at once.
BundlePlan plan_bundles(const std::optional<Path>& atlas_folder, std::span<const std::string> names,
                        Job& job);
/// Notes the atlas as an input of another job than the one that read it.
void protect_atlas(const BundlePlan& plan, Job& job);

/// The images share one grid, and have the layouts of `dti fit` and `dwi fod`.
struct BundleInput {
  /// It may lie on another grid. Null stands for the voxels that have an FA.
  std::shared_ptr<const Mask> mask;
  Image fa, md, ad, rd, v1, tensor;
  /// Only the algorithms for FODs need it.
  std::optional<Image> fod;
  /// All three, or none.
  std::optional<Image> mk, ak, rk;
};

struct BundleStep {
  /// Where the registration failed, every bundle is missing and there are no labels.
  bool is_registered = false;
  /// Of the maps.
  Grid grid;
  /// The names of the maps that were measured, in the order of a bundle's `means` and `profiles`.
  std::vector<std::string> maps;
  /// One for each that was wanted, in that order. Never null.
  std::shared_ptr<const std::vector<Bundle>> bundles;
  /// The atlas's labels, where it has any, carried into the scan's world space. Their names are the
  /// `label_names` of the plan's atlas.
  std::optional<Image> labels;
  /// It owns all that it draws, and so may outlive the step.
  Section section;
  Summary summary;
};

/// How the warning starts that a scan gets when it does not fit the atlas.
inline constexpr std::string_view kNoBundlesWarning = "the scan does not fit the atlas, and gets no bundles.";

/// Its stages are "register" and "bundles". A registration that fails is a result, with a warning.
BundleStep find_bundles(const BundleInput& input, const BundlePlan& plan, const Job& job);

/// The text of bundles.csv, and of profiles.csv.
std::string bundles_csv(const BundleStep& step);
std::string profiles_csv(const BundleStep& step);

/// Whether `BundleFiles` writes a file of this name, which is relative to the folder of results.
bool is_bundle_file(std::string_view name);

/// bundles.csv, profiles.csv, and bundles/NAME.tck for each bundle that is not missing.
class BundleFiles {
 public:
  /// Make it before the long work, with the folder held. `outputs` must outlive it.
  BundleFiles(Outputs& outputs, Path folder);

  Summary write(const BundleStep& step, const Job& job) const;

 private:
  Outputs& outputs_;
  Path folder_;
  OutputFile& table_;
  OutputFile& profiles_;
};

}  // namespace tracta::mri
