#include "capsule/io/capsule_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/checksum.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_reader.hpp"
#include "capsule/io/svm_text.hpp"
#include "capsule/model/svm.hpp"
#include "capsule/model/zones.hpp"

namespace tracta::capsule {
namespace {

constexpr std::string_view kModelMagic = "TRACTA-CAPSULE\r\n";
constexpr std::size_t kModelNameBytes = 32;

/// Keeps the checksum of what it has read.
class ModelReader {
 public:
  explicit ModelReader(const Path& path) : reader_(open_file(path)) {}

  std::string_view peek(std::size_t count) { return reader_.peek(count); }
  std::uint32_t checksum() const { return checksum_; }

  std::string_view take(std::size_t count) {
    const std::string_view bytes = reader_.take(count);
    checksum_ = crc32_of(as_byte_span(bytes), checksum_);
    return bytes;
  }
  template <class Number>
  Number number() {
    return load_number<Number>(&take(sizeof(Number))[0]);
  }
  std::string name() { return std::string(trimmed(take(kModelNameBytes), {"\0", 1})); }

  void skip(std::size_t count) {
    while (count > 0) count -= take(std::min<std::size_t>(count, 4096)).size();
  }

  /// Grows as data arrive, so a count that a file merely claims costs nothing.
  template <class Number>
  void numbers(std::vector<Number>& all, std::size_t count) {
    while (count > 0) {
      const std::size_t piece = std::min<std::size_t>(count, 4096);
      all.resize(all.size() + piece);
      std::memcpy(&all[all.size() - piece], &take(piece * sizeof(Number))[0], piece * sizeof(Number));
      count -= piece;
    }
  }

 private:
  ByteReader reader_;
  std::uint32_t checksum_ = 0;
};

Svm read_model_zone(ModelReader& reader, const Path& path) {
  Svm svm{.kernel = static_cast<SvmKernel>(reader.number<std::uint32_t>()),
          .degree = reader.number<std::uint32_t>(),
          .gamma = reader.number<double>(),
          .coef0 = reader.number<double>(),
          .rho = reader.number<double>()};
  const auto vectors = reader.number<std::uint32_t>();
  const auto entries = reader.number<std::uint32_t>();
  if (vectors > kMaxSvmVectors || entries > kMaxSvmEntries)
    throw damaged_file_error(path, "it claims more vectors than a model may have");
  reader.numbers(svm.coefficients, vectors);
  reader.numbers(svm.starts, vectors);
  reader.numbers(svm.bins, entries);
  reader.numbers(svm.values, entries);
  return svm;
}

void read_model_opening(ModelReader& reader, const Path& path) {
  if (const std::string_view start = reader.peek(64); !start.starts_with(kModelMagic)) {
    throw file_error(path, "it is not a Tracta capsule model",
                     looks_like_svm_text(start) ? "Join the four zones' files with `tracta capsule import`"
                                                : "Make one with `tracta capsule train` or `import`");
  }
  reader.take(kModelMagic.size());
  if (const auto version = reader.number<std::uint32_t>(); version != kCapsuleModelVersion) {
    throw file_error(path,
                     fmt::format("it is a model of format {}, and this Tracta reads format {}", version,
                                 kCapsuleModelVersion),
                     "Use a newer Tracta, or copy the file again if it is damaged");
  }
}

}  // namespace

bool is_capsule_model(const Path& path) { return first_bytes(path, kModelMagic.size()) == kModelMagic; }

CapsuleModelFile read_capsule_model(const Path& path, const Execution& execution) {
  ModelReader reader(path);
  read_model_opening(reader, path);
  const std::string bin_order = reader.name();
  const std::string normalisation = reader.name();
  const auto scale = reader.number<std::uint32_t>();
  CapsuleModel model{.scale = scale == 0 ? FeatureScale::unit : FeatureScale::raw};
  const auto untrained = reader.number<std::uint32_t>();
  // What later versions add.
  reader.skip(reader.number<std::uint32_t>());
  for (Svm& svm : model.zones) svm = read_model_zone(reader, path);
  const std::uint32_t checksum = reader.checksum();
  if (reader.number<std::uint32_t>() != checksum || !reader.peek(1).empty() || scale > 1 || untrained > 15)
    throw damaged_file_error(path, "it is damaged, and does not match its checksum");

  const auto require = [&](std::string_view what, std::string_view found, std::string_view ours) {
    if (found == ours) return;
    throw file_error(path, fmt::format("its {} is {}, and Tracta's is '{}'", what, excerpt(found), ours),
                     "Train a model on the descriptors of `tracta capsule features`");
  };
  require("bin order", bin_order, kBinOrder);
  require("normalisation", normalisation, kNormalisation);
  for (std::size_t zone = 0; zone < kZones.size(); ++zone) {
    if (const auto fault = svm_fault(model.zones[zone], model.scale))
      throw damaged_file_error(path, fmt::format("for the {}, {}", zone_name(kZones[zone]), *fault));
    model.is_untrained[zone] = (untrained >> zone & 1) != 0;
    if (!model.is_untrained[zone]) continue;
    warn(execution, fmt::format("the model was trained without the {}, so it never finds that zone, even in "
                                "an exam that shows it.",
                                zone_name(kZones[zone])));
  }
  return {std::move(model), checksum};
}

std::string encode_capsule_model(const CapsuleModel& model) {
  check_capsule_model(model);
  std::string bytes(kModelMagic);
  append_number(bytes, kCapsuleModelVersion);
  for (const std::string_view name : {kBinOrder, kNormalisation})
    bytes.append(name).append(kModelNameBytes - name.size(), '\0');
  append_number(bytes, static_cast<std::uint32_t>(model.scale));
  std::uint32_t untrained = 0;
  for (std::size_t zone = 0; zone < kZones.size(); ++zone)
    untrained |= model.is_untrained[zone] ? 1U << zone : 0;
  append_number(bytes, untrained);
  // The length of the additions.
  append_number(bytes, std::uint32_t{0});
  for (const Svm& svm : model.zones) {
    append_number(bytes, static_cast<std::uint32_t>(svm.kernel));
    append_number(bytes, svm.degree);
    for (const double number : {svm.gamma, svm.coef0, svm.rho}) append_number(bytes, number);
    for (const std::size_t count : {svm.coefficients.size(), svm.bins.size()})
      append_number(bytes, static_cast<std::uint32_t>(count));
    bytes.append(as_text<double>(svm.coefficients))
        .append(as_text(std::span(svm.starts).subspan(1)))
        .append(as_text<std::uint8_t>(svm.bins))
        .append(as_text<double>(svm.values));
  }
  append_number(bytes, crc32_of(as_byte_span(bytes)));
  return bytes;
}

}  // namespace tracta::capsule
