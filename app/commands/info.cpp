#include <fmt/format.h>

#include <algorithm>

#include "app/capsule_facts.hpp"
#include "app/commands/commands.hpp"
#include "app/dna_facts.hpp"
#include "app/exam_facts.hpp"
#include "app/facts.hpp"
#include "app/fibre_commands.hpp"
#include "app/inputs.hpp"
#include "app/picture_facts.hpp"
#include "core/samples.hpp"
#include "core/text.hpp"
#include "dti/design.hpp"
#include "dti/shells.hpp"
#include "io/image_file.hpp"
#include "io/text_table.hpp"
#include "tracts/measures.hpp"

namespace tracta::app {
namespace {

void add_shells(Facts& facts, const std::vector<double>& b_values) {
  std::vector<Gradient> gradients(b_values.size(), {.direction = {1, 0, 0}});
  for (std::size_t volume = 0; volume < b_values.size(); ++volume) gradients[volume].b = b_values[volume];
  Json shells = Json::array();
  std::vector<std::string> shown;
  for (const auto& [b, volumes] : shells_of(gradients)) {
    shells.push_back({{"b", b}, {"volumes", volumes.size()}});
    shown.push_back(fmt::format("{} at b={}", volumes.size(), b));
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

void add_extent(Facts& facts, const std::array<Vec3, 2>& bounds) {
  const auto& [low, high] = bounds;
  facts.add("bounds_mm", {low, high}, "Extent",
            fmt::format("({:.1f}) to ({:.1f}) mm, RAS", fmt::join(low, ", "), fmt::join(high, ", ")));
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
  add_extent(facts, world_bounds(grid));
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

void add_fibre_header(Facts& facts, const FibreHeader& header) {
  facts.add("format", header.format, "Format", header.format);
  if (const std::optional<Grid>& grid = header.grid) {
    facts.add("grid",
              {{"size", grid->size}, {"voxel_size_mm", voxel_size(*grid)}, {"axes", axis_codes(*grid)}},
              "Grid",
              fmt::format("{} voxels of {:.4g} mm, {}", fmt::join(grid->size, " x "),
                          fmt::join(voxel_size(*grid), " x "), axis_codes(*grid)));
  }
  const auto add_names = [&](const std::string& key, std::string_view label, bool on_points, bool is_group) {
    std::vector<std::string> names;
    std::vector<std::string> shown;
    for (const FibreField& field : header.fields) {
      if (field.on_points != on_points || field.is_group != is_group) continue;
      names.push_back(field.name);
      shown.push_back(excerpt(field.name) + (field.width > 1 ? fmt::format(" x {}", field.width) : ""));
    }
    if (!names.empty()) facts.add(key, names, label, fmt::format("{}", fmt::join(shown, ", ")));
  };
  add_names("data_on_points", "On points", true, false);
  add_names("data_on_fibres", "On fibres", false, false);
  add_names("groups", "Groups", false, true);
}

void describe_fibres(Session& session, Facts& facts, const Path& path) {
  const std::unique_ptr<FibreReader> reader = open_fibre_input(session, path);
  add_fibre_header(facts, reader->header());
  Progress progress(session.execution(), "Reading", reader->header().count.value_or(0));
  Moments lengths;
  double shortest = INFINITY;
  double longest = 0;
  std::uint64_t points = 0;
  Point low{INFINITY, INFINITY, INFINITY};
  Point high{-INFINITY, -INFINITY, -INFINITY};
  for (FibreBatch batch; reader->read(batch); progress.advance(batch.size())) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const double length = fibre_length(batch.fibre(i), HostForm::simd);
      lengths.add(length);
      shortest = std::min(shortest, length);
      longest = std::max(longest, length);
    }
    for (const Point& p : batch.points) {
      low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
      high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
    }
    points += batch.points.size();
  }
  facts.add("fibres", lengths.count, "Fibres", with_commas(lengths.count));
  facts.add("points", points, "Points", with_commas(points));
  if (points == 0) return;
  facts.add("length_mm", {{"min", shortest}, {"mean", lengths.mean()}, {"max", longest}}, "Lengths",
            fmt::format("{:.1f} to {:.1f} mm, mean {:.1f}", shortest, longest, lengths.mean()));
  add_extent(facts, {to_vec3(low), to_vec3(high)});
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
  if (is_dna_file(path)) {
    describe_dna_file(session, facts, path);
  } else if (holds_exam_scores(path)) {
    describe_exam_scores(session, facts, path);
  } else if (is_capsule_file(path)) {
    describe_capsule_file(session, facts, path);
  } else if (is_number_table(path)) {
    describe_number_table(facts, path);
  } else if (has_fibre_extension(path)) {
    describe_fibres(session, facts, path);
  } else if (!describe_picture_or_video(session, facts, path)) {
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
