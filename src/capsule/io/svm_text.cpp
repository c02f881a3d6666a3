#include "capsule/io/svm_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_reader.hpp"
#include "capsule/model/svm.hpp"

namespace tracta::capsule {
namespace {

constexpr std::string_view kSaveSvmAgain = "Save the model again";
constexpr std::int64_t kSvmFeatures = std::tuple_size_v<Descriptor>;

/// The lines of a model that are not empty.
class SvmLines {
 public:
  explicit SvmLines(const Path& path) : reader_(open_file(path)) { reader_.skip_byte_order_mark(); }

  const Path& path() const { return reader_.path(); }
  std::string_view start() { return trimmed(reader_.peek(64).substr(0, 64)); }
  /// Whether the last line had its line end.
  bool is_ended() const { return is_ended_; }

  std::optional<std::string_view> next() {
    for (;;) {
      const std::uint64_t before = reader_.position();
      const std::optional<std::string_view> line = reader_.line();
      if (!line) return std::nullopt;
      ++number_;
      if (trimmed(*line).empty()) continue;
      is_ended_ = reader_.position() - before > line->size();
      return line;
    }
  }

  std::string_view required() {
    if (const std::optional<std::string_view> line = next()) return *line;
    throw error("the file ends before its vectors begin", "Copy the file again");
  }

  Error error(std::string_view cause, std::string_view cure = kSaveSvmAgain) const {
    return file_error(path(), fmt::format("line {}: {}", number_, cause), cure);
  }

  double number(std::string_view text) const {
    const std::optional<double> value = parse_number(text);
    if (value && std::isfinite(*value)) return *value;
    throw error(fmt::format("{} is not a finite number", excerpt(text)),
                text.find(',') != std::string_view::npos
                    ? "Write numbers with a decimal point, as by saving the model again under LC_ALL=C"
                    : kSaveSvmAgain);
  }

  std::int64_t integer(std::string_view what, std::string_view text, std::int64_t low,
                       std::int64_t high) const {
    const std::optional<std::int64_t> value = parse_integer(text);
    if (value && *value >= low && *value <= high) return *value;
    throw error(fmt::format("{} is {}, not a whole number from {} to {}", what, excerpt(text), low, high));
  }

 private:
  ByteReader reader_;
  std::size_t number_ = 0;
  bool is_ended_ = true;
};

struct SvmHeader {
  Svm svm;
  std::size_t vectors = 0;
  /// -1 where the file's positive side is the rest, not the zone.
  double sign = 1;
};

Error other_features_error(const SvmLines& lines, std::string_view index) {
  return lines.error(
      fmt::format(
          "it has a feature {}, so it was not trained on Tracta's bins, which are the features 1 to {}",
          excerpt(index), kSvmFeatures),
      "Train it on the output of `tracta capsule features`, with bin k as feature k+1");
}

SvmHeader read_svmlight_header(SvmLines& lines) {
  const auto value = [&] {
    const std::string_view line = lines.required();
    return trimmed(line.substr(0, line.find('#')));
  };
  lines.required();
  SvmHeader header;
  Svm& svm = header.svm;
  const std::string_view kernel = value();
  if (kernel == "4") throw lines.error("its kernel is a custom one", "Train with one of the kernels 0 to 3");
  svm.kernel = static_cast<SvmKernel>(lines.integer("the kernel", kernel, 0, 3));
  svm.degree = static_cast<std::uint32_t>(lines.integer("the degree", value(), 0, kMaxSvmDegree));
  const double rbf_gamma = lines.number(value());
  const double dot_scale = lines.number(value());
  svm.gamma = svm.kernel == SvmKernel::rbf ? rbf_gamma : dot_scale;
  svm.coef0 = lines.number(value());
  lines.required();
  const std::string_view highest = value();
  if (lines.integer("the highest feature", highest, 0, INT64_MAX) > kSvmFeatures)
    throw other_features_error(lines, highest);
  lines.integer("the number of training examples", value(), 0, INT64_MAX);
  header.vectors = lines.integer("the number of vectors plus 1", value(), 1, kMaxSvmVectors + 1) - 1;
  svm.rho = lines.number(value());
  return header;
}

class LibsvmHeaderReader {
 public:
  explicit LibsvmHeaderReader(SvmLines& lines) : lines_(lines) {}

  SvmHeader read() {
    for (auto cells = words(lines_.required()); cells[0] != "SV"; cells = words(lines_.required())) {
      if (std::ranges::count(seen_, cells[0]) > 0) throw lines_.error(excerpt(cells[0]) + " comes twice");
      seen_.emplace_back(cells[0]);
      take(cells[0], std::span(cells).subspan(1));
    }
    const SvmKernel kernel = header_.svm.kernel;
    for (const std::string_view key : {"svm_type", "kernel_type", "nr_class", "total_sv", "rho", "label"})
      require(key);
    if (kernel != SvmKernel::linear) require("gamma");
    if (kernel == SvmKernel::polynomial) require("degree");
    if (kernel == SvmKernel::polynomial || kernel == SvmKernel::sigmoid) require("coef0");
    if (by_class_.value_or(header_.vectors) != header_.vectors)
      throw lines_.error("the counts of nr_sv above do not add up to total_sv");
    return header_;
  }

 private:
  void require(std::string_view key) const {
    if (std::ranges::count(seen_, key) == 0)
      throw lines_.error(fmt::format("the header above lacks {}", key));
  }

  void take(std::string_view key, std::span<const std::string_view> values) {
    const auto value = [&](std::size_t index = 0, std::size_t count = 1) {
      if (values.size() != count)
        throw lines_.error(fmt::format("{} has {} values, not {}", key, values.size(), count));
      return values[index];
    };
    const auto vectors = [&](std::string_view text) { return lines_.integer(key, text, 0, kMaxSvmVectors); };
    Svm& svm = header_.svm;
    if (key == "svm_type") {
      if (value() != "c_svc" && value() != "nu_svc")
        throw lines_.error(fmt::format("its type {} is no classifier", excerpt(value())), "Train with -s 0");
    } else if (key == "kernel_type") {
      svm.kernel = kernel_named(value());
    } else if (key == "nr_class") {
      if (value() != "2") {
        throw lines_.error(fmt::format("it has {} classes, not 2", excerpt(value())),
                           "Train one model a zone, with +1 for that zone and -1 for the rest");
      }
    } else if (key == "degree") {
      svm.degree = static_cast<std::uint32_t>(lines_.integer(key, value(), 0, kMaxSvmDegree));
    } else if (key == "gamma" || key == "coef0" || key == "rho") {
      (key == "gamma" ? svm.gamma : key == "coef0" ? svm.coef0 : svm.rho) = lines_.number(value());
    } else if (key == "total_sv") {
      header_.vectors = vectors(value());
    } else if (key == "nr_sv") {
      by_class_ = vectors(value(0, 2)) + vectors(value(1, 2));
    } else if (key == "label") {
      const bool is_first = lines_.number(value(0, 2)) == 1;
      if (is_first == (lines_.number(value(1, 2)) == 1))
        throw lines_.error("just one of its labels must be 1",
                           "Train with +1 for the zone and -1 for the rest");
      header_.sign = is_first ? 1 : -1;
    } else if (key != "probA" && key != "probB") {
      throw lines_.error(fmt::format("{} is no word of a LIBSVM model's header", excerpt(key)));
    }
  }

  SvmKernel kernel_named(std::string_view name) const {
    const auto* const found = std::ranges::find(kSvmKernelNames, name);
    if (found != kSvmKernelNames.end()) return static_cast<SvmKernel>(found - kSvmKernelNames.begin());
    throw lines_.error(fmt::format("its kernel is {}", excerpt(name)),
                       "Train with one of the kernels 0 to 3");
  }

  SvmLines& lines_;
  SvmHeader header_;
  std::vector<std::string> seen_;
  std::optional<std::size_t> by_class_;
};

void add_svm_vector(const SvmLines& lines, std::string_view line, SvmHeader& header) {
  Svm& svm = header.svm;
  const std::vector<std::string_view> cells = words(line.substr(0, line.find('#')));
  if (cells.empty()) throw lines.error("it holds no vector");
  svm.coefficients.push_back(header.sign * lines.number(cells[0]));
  std::int64_t last = 0;
  for (const std::string_view cell : std::span(cells).subspan(1)) {
    const std::size_t colon = cell.find(':');
    const std::optional<std::int64_t> index = parse_integer(cell.substr(0, colon));
    if (colon == std::string_view::npos || !index)
      throw lines.error(fmt::format("{} is not index:value", excerpt(cell)));
    if (*index < 1 || *index > kSvmFeatures) throw other_features_error(lines, cell.substr(0, colon));
    if (*index <= last) throw lines.error(fmt::format("feature {} comes after feature {}", *index, last));
    last = *index;
    if (const double value = lines.number(cell.substr(colon + 1)); value != 0) {
      svm.bins.push_back(static_cast<std::uint8_t>(*index - 1));
      svm.values.push_back(value);
    }
  }
  if (svm.bins.size() > kMaxSvmEntries)
    throw lines.error(fmt::format("it passes the limit of {} values", kMaxSvmEntries),
                      "Train on fewer frames");
  svm.starts.push_back(static_cast<std::uint32_t>(svm.bins.size()));
}

bool holds_whole_levels(const Svm& svm) {
  return svm.coefficients.size() > 1 &&
         std::ranges::any_of(svm.values, [](double value) { return value > 1; }) &&
         std::ranges::all_of(svm.values, [](double value) {
           return value >= 0 && value <= 15 && value == std::round(value);
         });
}

void warn_of_other_scale(const Path& path, const Svm& svm, FeatureScale scale, const Execution& execution) {
  if (svm.values.empty()) return;
  const double unit = feature_unit(scale);
  const auto odd = std::ranges::find_if(svm.values, [&](double value) {
    return value < 0 || value / unit > 15.01 || std::abs(value / unit - std::round(value / unit)) > 0.01;
  });
  // A linear model may hold its weights as one vector.
  if (odd == svm.values.end() || svm.coefficients.size() == 1) return;
  warn(execution,
       fmt::format("{}: its vectors hold {:g}, which is not {}. If it was trained on {}, import it with the "
                   "scale {}. If on other features, such as those of svm-scale, its scores will be wrong.",
                   path.string(), *odd, scale == FeatureScale::unit ? "a level over 15" : "a level",
                   scale == FeatureScale::unit ? "the levels themselves" : "levels over 15",
                   scale == FeatureScale::unit ? "raw" : "unit"));
}

}  // namespace

bool looks_like_svm_text(std::string_view start) {
  start = without_byte_order_mark(start);
  return trimmed(start).starts_with("svm_type") || trimmed(start).starts_with("SVM-light");
}

Svm read_svm_text(const Path& path, const Execution& execution) {
  SvmLines lines(path);
  if (!looks_like_svm_text(lines.start())) {
    throw file_error(path,
                     "line 1: it is not a LIBSVM or SVMlight model, which begins with svm_type or SVM-light",
                     "Give the file as svm-train or svm_learn wrote it");
  }
  SvmHeader header =
      lines.start().starts_with("svm_type") ? LibsvmHeaderReader(lines).read() : read_svmlight_header(lines);
  header.svm.rho *= header.sign;
  bool is_closed = true;
  for (std::size_t vector = 0; vector < header.vectors; ++vector) {
    throw_if_cancelled(execution);
    const std::optional<std::string_view> line = lines.next();
    if (!line) {
      throw lines.error(fmt::format("the file ends after {} of its {} vectors", vector, header.vectors),
                        "Copy the file again");
    }
    // Both programs close each line, so a cut within the last vector shows.
    const bool has_comment = line->find('#') != std::string_view::npos;
    const bool closes = has_comment || line->ends_with(' ');
    if (!lines.is_ended() && !closes && is_closed && vector > 0)
      throw lines.error("the file ends in the middle of a vector", "Copy the file again");
    is_closed = closes;
    add_svm_vector(lines, *line, header);
    if (!lines.is_ended() && !has_comment && vector + 1 == header.vectors)
      warn(execution, path.string() + ": its last line has no end. Check that the file was not cut short.");
  }
  if (lines.next()) throw lines.error(fmt::format("there is more after its {} vectors", header.vectors));
  return header.svm;
}

CapsuleModel import_capsule_model(const std::array<Path, 4>& paths, std::optional<FeatureScale> scale,
                                  const Execution& execution) {
  CapsuleModel model{.scale = scale.value_or(FeatureScale::unit)};
  for (std::size_t zone = 0; zone < paths.size(); ++zone) {
    const Svm& svm = model.zones[zone] = read_svm_text(paths[zone], execution);
    if (const auto fault = svm_fault(svm, model.scale))
      throw file_error(paths[zone], *fault, "Train the model again");
    if (!scale && holds_whole_levels(svm)) {
      throw file_error(paths[zone],
                       "its vectors hold whole levels, and the default scale takes levels over 15",
                       "Add --scale raw");
    }
    warn_of_other_scale(paths[zone], svm, model.scale, execution);
  }
  for (const auto* path = paths.begin(); path != paths.end(); ++path) {
    std::error_code unknown;
    if (std::none_of(paths.begin(), path,
                     [&](const Path& earlier) { return equivalent(earlier, *path, unknown); }))
      continue;
    warn(execution,
         path->string() + " is given for more than one zone, so only the first of them is ever picked.");
  }
  return model;
}

}  // namespace tracta::capsule
