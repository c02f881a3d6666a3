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
  const std::string_view kernel = capsule::kSvmKernelNames.at(static_cast<std::size_t>(svm.kernel));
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
  std::string name(capsule::zone_name(zone));
  name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return name;
}

void describe_capsule_model(Session& session, InfoTable& info, const Path& path) {
  const CapsuleModel model = capsule::read_capsule_model(path, session.execution()).model;
  info.add("format", "capsule model", "Format", "Tracta capsule model");
  info.add("version", capsule::kCapsuleModelVersion, "Version",
           std::to_string(capsule::kCapsuleModelVersion));
  info.add("bin_order", capsule::kBinOrder, "Bin order", capsule::kBinOrder);
  info.add("normalisation", capsule::kNormalisation, "Levels", capsule::kNormalisation);
  const bool is_unit = model.scale == FeatureScale::unit;
  info.add("scale", is_unit ? "unit" : "raw", "Scale",
           is_unit ? "unit, the level over 15" : "raw, the level");
  for (std::size_t zone = 0; zone < capsule::kZones.size(); ++zone) {
    const std::string key(capsule::zone_key(capsule::kZones[zone]));
    if (model.is_untrained[zone]) {
      info.add(key, nullptr, zone_label(capsule::kZones[zone]), "not trained");
    } else {
      add_classifier(info, key, zone_label(capsule::kZones[zone]), model.zones[zone]);
    }
  }
}

void describe_manifest(Session& session, InfoTable& info, const Path& path) {
  const capsule::Manifest manifest = capsule::read_manifest(path, session.execution());
  try {
    capsule::check_videos_exist(manifest);
  } catch (const Error& error) {
    warn(session.execution(), error.what());
  }
  std::array<std::uint64_t, capsule::kZones.size()> frames{};
  for (const capsule::LabelledVideo& video : manifest.videos) {
    for (const capsule::LabelledRange& range : video.ranges)
      frames[capsule::zone_index(range.zone)] += range.frames.size();
  }
  const std::size_t patients = capsule::videos_by_patient(manifest).size();
  info.add("format", "manifest", "Format", "a manifest of labelled frames");
  info.add("videos", manifest.videos.size(), "Videos", with_commas(manifest.videos.size()));
  info.add("patients", patients, "Patients", with_commas(patients));
  for (std::size_t zone = 0; zone < capsule::kZones.size(); ++zone) {
    info.add(std::string(capsule::zone_key(capsule::kZones[zone])), frames[zone],
             zone_label(capsule::kZones[zone]), count_of(frames[zone], "frame"));
  }
}

bool is_svm_text(const Path& path) { return capsule::looks_like_svm_text(open_file(path)->read_text(64)); }

void describe_svm_text(Session& session, InfoTable& info, const Path& path) {
  info.add("format", "SVM model", "Format", "a LIBSVM or SVMlight model, for `tracta capsule import`");
  add_classifier(info, "classifier", "Classifier", capsule::read_svm_text(path, session.execution()));
}

template <bool (*Test)(const Path&)>
bool is_file_and(const Path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) && Test(path);
}

}  // namespace

const FileKind kCapsuleModelKind{"a capsule model", is_file_and<capsule::is_capsule_model>,
                                 describe_capsule_model};
const FileKind kSvmModelKind{"an SVM model", is_file_and<is_svm_text>, describe_svm_text};
const FileKind kManifestKind{"a manifest", is_file_and<capsule::is_manifest>, describe_manifest};

}  // namespace tracta::app
