#include "app/capsule/info_model.hpp"

#include <fmt/format.h>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "capsule/io/capsule_model.hpp"
#include "capsule/io/svm_text.hpp"
#include "capsule/model/zones.hpp"
#include "capsule/pipeline/labelled_frames.hpp"

namespace tracta::app {
namespace {

void add_classifier(InfoTable& info, const std::string& key, std::string_view label, const Svm& svm) {
  const std::string_view kernel = kSvmKernelNames.at(static_cast<std::size_t>(svm.kernel));
  Json json{{"vectors", svm.coefficients.size()}, {"kernel", kernel}};
  std::string text = fmt::format("{} vectors, {} kernel", with_commas(svm.coefficients.size()), kernel);
  const auto add = [&](const char* name, auto value) {
    json[name] = value;
    text += fmt::format(", {} {:g}", name, static_cast<double>(value));
  };
  if (svm.kernel == SvmKernel::polynomial) add("degree", svm.degree);
  if (svm.kernel != SvmKernel::linear) add("gamma", svm.gamma);
  if (svm.kernel == SvmKernel::polynomial || svm.kernel == SvmKernel::sigmoid) add("coef0", svm.coef0);
  add("rho", svm.rho);
  info.add(key, json, label, text);
}

std::string zone_label(Zone zone) {
  std::string name(zone_name(zone));
  name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return name;
}

void describe_capsule_model(InfoTable& info, const CapsuleModel& model) {
  info.add("format", "capsule model", "Format", "Tracta capsule model");
  info.add("version", kCapsuleModelVersion, "Version", std::to_string(kCapsuleModelVersion));
  info.add("bin_order", kBinOrder, "Bin order", kBinOrder);
  info.add("normalisation", kNormalisation, "Levels", kNormalisation);
  const bool is_unit = model.scale == FeatureScale::unit;
  info.add("scale", is_unit ? "unit" : "raw", "Scale",
           is_unit ? "unit, the level over 15" : "raw, the level");
  for (std::size_t zone = 0; zone < kZones.size(); ++zone) {
    const std::string key(zone_key(kZones[zone]));
    if (model.is_untrained[zone]) {
      info.add(key, nullptr, zone_label(kZones[zone]), "not trained");
    } else {
      add_classifier(info, key, zone_label(kZones[zone]), model.zones[zone]);
    }
  }
}

void describe_manifest(InfoTable& info, const Manifest& manifest, const Execution& execution) {
  try {
    check_videos_exist(manifest);
  } catch (const Error& error) {
    warn(execution, error.what());
  }
  std::array<std::uint64_t, kZones.size()> frames{};
  for (const LabelledVideo& video : manifest.videos) {
    for (const LabelledRange& range : video.ranges) frames[zone_index(range.zone)] += range.frames.size();
  }
  const std::size_t patients = videos_by_patient(manifest).size();
  info.add("format", "manifest", "Format", "a manifest of labelled frames");
  info.add("videos", manifest.videos.size(), "Videos", with_commas(manifest.videos.size()));
  info.add("patients", patients, "Patients", with_commas(patients));
  for (std::size_t zone = 0; zone < kZones.size(); ++zone) {
    info.add(std::string(zone_key(kZones[zone])), frames[zone], zone_label(kZones[zone]),
             count_of(frames[zone], "frame"));
  }
}

bool is_svm_text(const Path& path) { return looks_like_svm_text(open_file(path)->read_text(64)); }

}  // namespace

bool is_capsule_file(const Path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) && (is_capsule_model(path) || is_svm_text(path) || is_manifest(path));
}

void describe_capsule_file(Session& session, InfoTable& info, const Path& path) {
  if (is_capsule_model(path)) {
    describe_capsule_model(info, read_capsule_model(path, session.execution()).model);
  } else if (is_svm_text(path)) {
    info.add("format", "SVM model", "Format", "a LIBSVM or SVMlight model, for `tracta capsule import`");
    add_classifier(info, "classifier", "Classifier", read_svm_text(path, session.execution()));
  } else {
    describe_manifest(info, read_manifest(path, session.execution()), session.execution());
  }
}

}  // namespace tracta::app
