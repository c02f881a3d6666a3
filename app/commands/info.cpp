#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "app/commands/commands.hpp"
#include "app/inputs.hpp"
#include "core/samples.hpp"
#include "core/text.hpp"
#include "dti/design.hpp"
#include "io/image_file.hpp"
#include "io/text_table.hpp"

namespace tracta::app {
namespace {

/// Each fact goes both into the JSON summary and into the lines that people read.
class Facts {
 public:
  explicit Facts(Session& session) : session_(session) {}

  void add(const std::string& key, Json value, std::string_view label, std::string_view shown) {
    session_.summary()[key] = std::move(value);
    text_ += fmt::format("{:<14}{}\n", fmt::format("{}:", label), shown);
  }
  const std::string& text() const { return text_; }

 private:
  Session& session_;
  std::string text_;
};

void add_shells(Facts& facts, std::vector<double> b_values) {
  // Scanners scatter a shell's b-values by a few percent.
  constexpr double kShellGap = 80;
  std::ranges::sort(b_values);
  Json shells = Json::array();
  std::vector<std::string> shown;
  for (auto first = b_values.begin(); first != b_values.end();) {
    auto end = first + 1;
    const bool unweighted = *first <= kMaxUnweightedB;
    while (end != b_values.end() && (unweighted ? *end <= kMaxUnweightedB : *end - end[-1] < kShellGap))
      ++end;
    const double b =
        unweighted ? 0 : std::round(std::accumulate(first, end, 0.0) / static_cast<double>(end - first));
    shells.push_back({{"b", b}, {"volumes", end - first}});
    shown.push_back(fmt::format("{} at b={}", end - first, b));
    first = end;
  }
  facts.add("shells", shells, "Shells", fmt::format("{}", fmt::join(shown, ", ")));
}

void add_gradients(Facts& facts, const GradientTable& table) {
  facts.add("gradients", table.file.string(), "Gradients", table.file.string());
  std::vector<double> b_values;
  for (const Gradient& gradient : table.gradients) {
    if (is_informative(gradient)) b_values.push_back(gradient.b);
  }
  add_shells(facts, b_values);
  if (const std::size_t dropped = table.gradients.size() - b_values.size(); dropped > 0) {
    facts.add("volumes_without_direction", dropped, "Dropped",
              fmt::format("{} weighted volumes with a zero vector", dropped));
  }
  const auto cause = why_undetermined(table.gradients, INFINITY);
  facts.add("determines_tensor", !cause, "Tensor fit", cause ? "impossible: " + *cause : "possible");
}

void add_value_range(Facts& facts, const Image& image, const Execution& execution) {
  std::vector<double> values(4096);
  double low = INFINITY;
  double high = -INFINITY;
  for (std::size_t first = 0; first < sample_count(image); first += values.size()) {
    throw_if_cancelled(execution);
    values.resize(std::min(values.size(), sample_count(image) - first));
    read_samples(image, first, values);
    for (const double value : values) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  facts.add("range", {low, high}, "Values", low <= high ? fmt::format("{:g} to {:g}", low, high) : "all NaN");
}

void describe_image(Session& session, Facts& facts, const Path& path) {
  const ImageHeader header = load_header(session, path);
  const Image image = load_image(session, header);
  const Grid& grid = image.grid;
  facts.add("format", header.format, "Format", header.format);
  facts.add("size", grid.size, "Size", fmt::format("{} voxels", fmt::join(grid.size, " x ")));
  facts.add("volumes", image.volumes, "Volumes",
            fmt::format("{}{}", image.volumes, header.kind != VolumeKind::unspecified ? ", a tensor" : ""));
  facts.add("voxel_size_mm", voxel_size(grid), "Voxel size",
            fmt::format("{:.4g} mm", fmt::join(voxel_size(grid), " x ")));
  facts.add("type", sample_type_name(image.type), "Type", sample_type_name(image.type));
  if (image.slope != 1 || image.intercept != 0) {
    facts.add("scaling", {image.slope, image.intercept}, "Scaling",
              fmt::format("{:g} x stored + {:g}", image.slope, image.intercept));
  }
  add_value_range(facts, image, session.execution());
  facts.add("axes", axis_codes(grid), "Axes", axis_codes(grid));
  const auto [low, high] = world_bounds(grid);
  facts.add("bounds_mm", {low, high}, "Extent",
            fmt::format("({:.1f}) to ({:.1f}) mm, RAS", fmt::join(low, ", "), fmt::join(high, ", ")));
  Json affine;
  std::vector<std::string> rows;
  for (std::size_t row = 0; row < 3; ++row) {
    const Vec3& linear = grid.voxel_to_world.linear[row];
    affine.push_back({linear[0], linear[1], linear[2], grid.voxel_to_world.offset[row]});
    rows.push_back(fmt::format("{:9.4f} {:10.4f}", fmt::join(linear, " "), grid.voxel_to_world.offset[row]));
  }
  affine.push_back({0, 0, 0, 1});
  facts.add("affine", affine, "To world", fmt::format("{}", fmt::join(rows, "\n              ")));
  if (has_gradients(session, header)) add_gradients(facts, load_gradients(session, header));
}

bool is_number_table(const Path& path) {
  constexpr std::array<std::string_view, 9> kExtensions{".bval", ".bvals", ".bvec", ".bvecs", ".b",
                                                        ".grad", ".txt",   ".csv",  ".tsv"};
  return std::ranges::count(kExtensions, lower_case(path.extension().string())) > 0;
}

void describe_number_table(Facts& facts, const Path& path) {
  const bool holds_b_values = lower_case(path.extension().string()).starts_with(".bval");
  std::vector<double> b_values;
  std::size_t rows = 0;
  std::size_t columns = 0;
  read_number_rows(path, [&](std::span<const double> row, std::size_t) {
    ++rows;
    columns = std::max(columns, row.size());
    if (holds_b_values)
      std::ranges::copy_if(row, std::back_inserter(b_values), [](double b) { return std::isfinite(b); });
  });
  facts.add("format", "table", "Format", "a table of numbers");
  facts.add("size", {rows, columns}, "Size", fmt::format("{} rows x {} columns", rows, columns));
  if (holds_b_values) add_shells(facts, b_values);
}

void run_info(Session& session) {
  const Arguments& arguments = session.arguments();
  const Path path = arguments.text("FILE");
  session.outputs().protect(path);
  Facts facts(session);
  facts.add("file", path.string(), "File", path.string());
  if (is_number_table(path)) {
    describe_number_table(facts, path);
  } else {
    describe_image(session, facts, path);
  }
  if (arguments.given("-o")) {
    session.outputs().create(arguments.text("-o")).write(facts.text());
  } else if (!arguments.given("--json")) {
    print(facts.text());
  }
}

}  // namespace

Command info_command() {
  return {"info", "Say what a file holds: sizes, geometry, shells, counts", "tracta info dwi.nii.gz",
          Parameters{{.name = "FILE", .help = "Any file that Tracta reads", .required = true},
                     {"-o", "OUT", "Write the text here rather than to standard output"}} +
              gradient_parameters(),
          run_info};
}

}  // namespace tracta::app
