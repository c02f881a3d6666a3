#include "mri/pipeline/clean_files.hpp"

#include <fmt/format.h>

#include <numbers>

#include "mri/volume/masks.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {

std::string motion_table(const MotionRecord& record, std::span<const Gradient> gradients) {
  std::string text =
      "volume,b,displacement_mm,outlier_slices,head_motion_mm,shift_x_mm,shift_y_mm,shift_z_mm,turn_x_deg,"
      "turn_y_deg,turn_z_deg,eddy_shift_mm,eddy_x,eddy_y,eddy_z\n";
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    text += fmt::format("{},{:.10g},", volume, gradients[volume].b);
    if (const std::optional<VolumeMotion>& motion = record.volumes[volume]) {
      text += fmt::format("{:.4f},{},{:.4f},{:.4f},{:.4f},{:.4f},{:.6f}\n", motion->displacement,
                          count_outliers(record.slices[volume]), motion->head_motion,
                          fmt::join(motion->shift, ","),
                          fmt::join(180 / std::numbers::pi * rotation_vector(motion->pose.rigid.linear), ","),
                          motion->eddy_shift, fmt::join(motion->pose.eddy, ","));
    } else {
      text += ",,,,,,,,,,,,\n";
    }
  }
  return text;
}

CleanFiles::CleanFiles(Outputs& outputs, Path folder, std::string suffix)
    : folder_(std::move(folder)),
      suffix_(std::move(suffix)),
      scan_files_(outputs, folder_ / ("dwi." + suffix_), SideFiles::always) {}

Summary CleanFiles::write(const Cleaned& cleaned, const Job& job) {
  const Summary summary = scan_files_.write(cleaned.scan, job);
  job.timed("write", [&] {
    const auto write_as = [&](std::string_view name, const std::optional<Image>& image) {
      if (!image) return;
      write_image(job.outputs->create(folder_ / fmt::format("{}.{}", name, suffix_)), *image, job.execution,
                  VolumeKind::unspecified, cleaned.scan.header.space);
    };
    write_as("noise", cleaned.noise);
    write_as("field_hz", cleaned.field_hz);
    write_as("bias", cleaned.bias);
    if (!cleaned.motion) return;
    write_as("mask", to_image(*cleaned.mask));
    job.outputs->create(folder_ / "motion.csv")
        .write(motion_table(*cleaned.motion, cleaned.scan.table.gradients));
  });
  return summary;
}

}  // namespace tracta::mri
