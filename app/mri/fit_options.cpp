#include "app/mri/fit_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "mri/dti/measures.hpp"
#include "mri/pipeline/input_checks.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::app {
namespace {

/// In the order of FitMethod.
constexpr std::array<std::string_view, 3> kMethodNames{"ols", "wls", "iwls"};

/// They would pass for this fit's.
void warn_of_older_maps(Session& session, const Path& folder) {
  const std::vector<Path> outputs = session.outputs().destinations();
  std::vector<std::string_view> names(mri::kMapNames.begin(), mri::kMapNames.end());
  names.emplace_back("mask");
  std::vector<std::string> older;
  for (const std::string_view name : names) {
    for (const std::string_view format : {"nii.gz", "nii", "nrrd"}) {
      const Path file = folder / fmt::format("{}.{}", name, format);
      if (std::error_code missing; exists(file, missing) && std::ranges::count(outputs, file) == 0)
        older.push_back(file.filename());
    }
  }
  if (older.empty()) return;
  warn(session.execution(), fmt::format("{}: it also holds maps that this fit does not replace: {}.",
                                        folder.string(), fmt::join(older, ", ")));
}

std::vector<std::string> wanted_map_names(const Session& session) {
  std::vector<std::string> names;
  const std::string list = lower_case(session.arguments().text("--maps"));
  for (const std::string_view name : words(list, ", ")) {
    if (name != "mask" && std::ranges::count(mri::kMapNames, name) == 0) {
      throw UsageError(fmt::format("--maps has no map {}. Choose among {}, mask.", excerpt(name),
                                   fmt::join(mri::kMapNames, ", ")));
    }
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  if (names.empty()) throw UsageError("--maps names no map.");
  return names;
}

}  // namespace

Parameter mask_parameter() {
  return {"--mask", "auto|none|FILE",
          "Where to work: auto finds the brain in a scan, or where a tensor is not zero", "auto"};
}

std::optional<std::shared_ptr<const Mask>> load_given_mask(Session& session, const Grid& grid) {
  const std::string& text = session.arguments().text("--mask");
  if (lower_case(text) == "auto") return std::nullopt;
  if (lower_case(text) == "none") return nullptr;
  return mri::mask_of_region(load_region(session, text), text, grid);
}

std::shared_ptr<const Mask> mask_for_scan(Session& session, const Dwi& dwi, const Path& scan) {
  if (auto given = load_given_mask(session, dwi.image.grid)) return *given;
  return session.timed("mask", [&] { return mri::mask_of_brain(dwi, scan, session.execution()); });
}

Parameters method_parameters() {
  return {
      {"--method",
       "M",
       "Least squares: plain, weighted as in DIPY, or reweighted as in MRtrix3",
       "iwls",
       {kMethodNames.begin(), kMethodNames.end()}},
      {"--bmax", "B", "Leave out the volumes with a higher b, in s/mm²"},
  };
}

FitOptions fit_options(const Session& session) {
  const Arguments& arguments = session.arguments();
  FitOptions options;
  if (arguments.given("--method")) options.method = arguments.choice<FitMethod>("--method");
  if (arguments.given("--bmax")) options.max_b = arguments.number("--bmax", kPositive);
  return options;
}

FitResult fit_scan(Session& session, const Dwi& dwi, const FitOptions& options) {
  return session.timed("fit", [&] { return fit_tensors(dwi, options, session.execution()); });
}

void summarise_fit(Session& session, const FitOptions& options, const FitResult& fit) {
  const std::string_view method = kMethodNames.at(static_cast<std::size_t>(options.method));
  session.summary()["device"] = fit.device;
  session.summary()["fit"] = {{"device", fit.device},
                              {"method", method},
                              {"volumes_used", fit.volumes_used},
                              {"voxels_fitted", fit.voxels_fitted},
                              {"voxels_unfit", fit.voxels_unfit}};
  session.say(fmt::format("Fitted {} to {} volumes by {}, on {}.", count_of(fit.voxels_fitted, "voxel"),
                          fit.volumes_used, method, fit.device));
  if (fit.voxels_unfit > 0) {
    session.say(
        fmt::format("Voxels with too few usable samples, which hold 0: {}.", with_commas(fit.voxels_unfit)));
  }
}

Parameter tensor_layout_parameter(std::string help) {
  return {"--tensor-layout",
          "L",
          std::move(help),
          "mrtrix",
          {mri::kTensorLayoutNames.begin(), mri::kTensorLayoutNames.end()}};
}

std::optional<mri::TensorLayout> given_tensor_layout(const Session& session) {
  if (!session.arguments().given("--tensor-layout")) return std::nullopt;
  return session.arguments().choice<mri::TensorLayout>("--tensor-layout");
}

Parameters map_parameters() {
  return {
      {"--maps", "LIST", "The maps to write; there are also trace,l1,l2,l3,v2,v3,cl,cp,cs,mode,residual",
       "fa,md,ad,rd,ra,vr,v1,rgb,s0,tensor,mask"},
      {"--format", "F", "The maps' format", "nii.gz", {"nii.gz", "nii", "nrrd"}},
      tensor_layout_parameter("The order and axes of a NIfTI tensor"),
  };
}

MapFiles::MapFiles(Session& session, const Path& folder)
    : session_(session), folder_(folder), names_(wanted_map_names(session)) {
  const std::string format = lower_case(session.arguments().text("--format"));
  if (format == "nrrd" && given_tensor_layout(session)) {
    warn(
        session.execution(),
        "--tensor-layout has no effect on NRRD, whose tensor is always a 3D-symmetric-matrix in world axes.");
  }
  for (const std::string& name : names_) {
    OutputFile* const file = &session.outputs().create(folder / fmt::format("{}.{}", name, format));
    (name == "mask"
         ? mask_file_
         : files_[static_cast<Map>(std::ranges::find(mri::kMapNames, name) - mri::kMapNames.begin())]) = file;
  }
}

std::vector<Map> MapFiles::maps() const {
  std::vector<Map> maps;
  maps.reserve(files_.size());
  for (const auto& entry : files_) maps.push_back(entry.first);
  return maps;
}

void MapFiles::write(const FitResult& fit, const std::shared_ptr<const Mask>& mask, const Grid& grid) {
  warn_of_older_maps(session_, folder_);
  const Execution& execution = session_.execution();
  session_.timed("write", [&] {
    // Packing uses every thread on one file. Plain files are written side by side, the tensor early.
    const std::vector<std::pair<Map, OutputFile*>> files(files_.rbegin(), files_.rend());
    const bool plain = lower_case(session_.arguments().text("--format")) == "nii";
    parallel_for(plain ? thread_count(execution) : 1, files.size(), [&](std::size_t index, unsigned) {
      const auto [map, file] = files[index];
      if (map == Map::tensor) {
        mri::write_tensors(*file, fit.maps.at(map),
                           given_tensor_layout(session_).value_or(mri::TensorLayout::mrtrix), execution);
      } else {
        mri::write_image(*file, fit.maps.at(map), execution);
      }
    });
    if (mask_file_ == nullptr) return;
    mri::write_image(*mask_file_,
                     mri::to_image(mask ? mri::resampled(*mask, grid)
                                        : Mask{grid, std::vector<std::uint8_t>(grid.voxel_count(), 1)}),
                     execution);
  });
  session_.say(fmt::format("Wrote {} to {}.", fmt::join(names_, ", "), folder_.string()));
}

}  // namespace tracta::app
