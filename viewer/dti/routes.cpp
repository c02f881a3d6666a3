#include "viewer/dti/routes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/option_table.hpp"
#include "base/core/outputs.hpp"
#include "base/core/progress.hpp"
#include "base/core/scratch_folder.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "mri/pipeline/fibre_record.hpp"
#include "mri/tracking/options.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "viewer/dti/description.hpp"
#include "viewer/dti/fibre_message.hpp"
#include "viewer/server/page.hpp"
#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

constexpr std::uint64_t kMaxRequestBytes = std::uint64_t{1} << 20;
/// Of a file that goes through the browser, either way.
constexpr std::uint64_t kMaxTransferBytes = std::uint64_t{2} << 30;

/// Our own spelling of it, so that no text of a request is ever part of a path.
std::string known_format(std::string_view name) {
  for (const std::string& suffix : mri::fibre_suffixes()) {
    if (suffix == lower_case(name)) return suffix;
  }
  throw UsageError(fmt::format("{} is not a fibre format. Use {}.", excerpt(name), mri::kFibreExtensions));
}

/// The name that a command gives its output. It needs no quoting, and cannot pass for an option.
const std::string& output_stem(const nlohmann::json& asked) {
  const std::string& stem = text_member(asked, "stem");
  const auto is_plain = [](unsigned char byte) {
    return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
  };
  if (stem.empty() || !std::ranges::all_of(stem, is_plain))
    throw UsageError("stem takes letters, digits and _.");
  return stem;
}

/// A fibre file as a download. `fill` is given its writer's sink.
Reply fibre_download(
    std::string_view format, const mri::FibreHeader& header, const Execution& execution,
    const std::function<void(const std::function<void(const FibreBatch&, const mri::FieldValues&)>&)>& fill) {
  const ScratchFolder folder;
  Outputs outputs(false);
  OutputFile& file = outputs.create(folder.path() / fmt::format("bundle.{}", format));
  const auto writer = mri::make_fibre_writer(file, header, execution);
  fill([&](const FibreBatch& batch, const mri::FieldValues& values) {
    writer->write(batch, values);
    if (writer->points() * sizeof(Point) > kMaxTransferBytes) {
      throw Error("these fibres are too many for a download. Write them with a command instead.");
    }
  });
  writer->finish();
  outputs.commit();
  // The mapping outlives the file's name.
  const std::shared_ptr<const std::byte> bytes = map_file(file.destination());
  return {kBinary, {{reinterpret_cast<const char*>(bytes.get()), file_bytes(file.destination())}}, bytes};
}

class DtiService {
 public:
  DtiService(const Scene& scene, SceneSource source, const Execution& execution)
      : scene_(scene),
        source_(std::move(source)),
        threads_(execution.threads),
        on_warning_(execution.on_warning) {
    nlohmann::json about = describe_scene(scene, execution);
    about["name"] = source_.name;
    if (source_.algorithm) about["settings"] = about["algorithms"][name_of(*source_.algorithm)]["settings"];
    if (source_.seeds > 0) about["settings"]["seeds"] = source_.seeds;
    about["formats"] = mri::fibre_suffixes();
    about["files"] = nlohmann::json::array();
    for (const Path& file : source_.fibre_files) about["files"].push_back(file.filename().string());
    description_ = about.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  Reply description(const Request& /*request*/) const { return {"application/json", {description_}}; }

  Reply volumes(const Request& /*request*/) const { return scene_volumes(scene_); }

  Reply track(const Request& request) const {
    const TrackRequest tracking = parse_track_request(read_json(request), scene_.kind());
    FibreMessage message(scene_.maps().front().image);
    // A first deconvolution is no part of the tracking's time.
    if (tracking.is_on_fods()) scene_.fods();
    const Stopwatch stopwatch;
    const TrackSummary done =
        scene_.track(tracking, [&](const FibreBatch& batch) { message.add(batch); }, job(request));
    return message.finish({{"seeds", done.seeds}, {"seconds", stopwatch.seconds()}, {"device", done.device}});
  }

  /// Tracks again: a request always gives the same fibres, so the server keeps none.
  Reply save(const Request& request) const {
    const nlohmann::json asked = read_json(request);
    const TrackRequest tracking = parse_track_request(asked, scene_.kind());
    const Execution execution = job(request);
    const Grid& grid = scene_.grid();
    const mri::FibreHeader header =
        scene_.kind() == SceneKind::field
            ? mri::flow_header(tracking.flow, grid)
            : mri::tracking_header(mri::with_lengths(tracking.track, grid, scene_.mask()), grid);
    return fibre_download(
        known_format(text_member(asked, "format")), header, execution, [&](const auto& write) {
          scene_.track(tracking, [&](const FibreBatch& batch) { write(batch, {}); }, execution);
        });
  }

  Reply command(const Request& request) const {
    const nlohmann::json asked = read_json(request);
    const TrackRequest tracking = parse_track_request(asked, scene_.kind());
    const std::string& start = tracking.is_on_fods() ? source_.fod_command : source_.command;
    const std::string options = request_options(tracking, scene_.kind());
    const std::string& stem = output_stem(asked);
    const std::string seeds =
        scene_.kind() == SceneKind::field ? " --seed-points " + stem + "_seeds.txt" : "";
    return reply_with(kPlainText, {fmt::format("{} {}{} -o {}.{}", start, options, seeds, stem,
                                               known_format(text_member(asked, "format")))});
  }

  Reply seed_points(const Request& request) const {
    std::string text;
    for (const auto [x, y, z] : scene_.seed_points(parse_track_request(read_json(request), scene_.kind()))) {
      // Nine figures tell any two floats apart.
      text += fmt::format("{:.9g} {:.9g} {:.9g}\n", x, y, z);
    }
    return reply_with(kPlainText, {text});
  }

  /// The body is the indices of voxels, as uint32, and the reply is their glyphs, as float32.
  Reply glyphs(const Request& request) const {
    constexpr std::array<std::string_view, 2> kShapes{"peaks", "fods"};
    const bool of_peaks = parse_choice("of", query_value(request, "of"), kShapes) == 0;
    std::string body;
    request.read_body([&](std::string_view piece) { body += piece; });
    std::vector<std::uint32_t> voxels(body.size() / sizeof(std::uint32_t));
    const auto is_outside = [&](std::size_t voxel) { return voxel >= scene_.grid().voxel_count(); };
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(voxels));
    std::ranges::copy(std::as_bytes(std::span(body)).first(bytes.size()), bytes.begin());
    if (bytes.size() != body.size() || std::ranges::any_of(voxels, is_outside))
      throw UsageError("glyphs takes the indices of voxels of the image, as uint32.");
    const auto values = std::make_shared<const std::vector<float>>(
        of_peaks ? scene_.fods().peak_glyphs(voxels) : scene_.fods().fod_glyphs(voxels));
    return {
        kBinary, {{reinterpret_cast<const char*>(values->data()), values->size() * sizeof(float)}}, values};
  }

  Reply open(const Request& request) const {
    return with_fibre_file(request, [&](const Path& path, const Execution& execution) {
      // A file may be sorted, so one that is too large to draw is thinned evenly and not cut short.
      FibreBatch batch;
      std::uint64_t points = 0;
      for (const auto reader = open_placed(path, execution); reader->read(batch);) {
        throw_if_cancelled(execution);
        points += batch.points.size();
      }
      FibreMessage message(scene_.maps().front().image, 1 + points / (kMaxShownPoints + 1));
      for (const auto reader = open_placed(path, execution); reader->read(batch);) {
        throw_if_cancelled(execution);
        message.add(batch);
      }
      return message.finish({});
    });
  }

  Reply convert(const Request& request) const {
    const std::string format = known_format(query_value(request, "format"));
    return with_fibre_file(request, [&](const Path& path, const Execution& execution) {
      const auto reader = open_placed(path, execution);
      mri::FibreHeader header = reader->header();
      header.grid = header.grid.value_or(scene_.grid());
      return fibre_download(format, header, execution, [&](const auto& write) {
        FibreBatch batch;
        for (mri::FieldValues values; reader->read(batch, &values); throw_if_cancelled(execution))
          write(batch, values);
      });
    });
  }

 private:
  Execution job(const Request& request) const {
    return {.threads = threads_, .on_warning = on_warning_, .cancel = request.abandoned};
  }

  std::unique_ptr<mri::FibreReader> open_placed(const Path& path, const Execution& execution) const {
    return mri::open_fibres(path, execution, {source_.vtk_space, scene_.grid()});
  }

  /// The file is one of the command line's, by its number, or else the request's body.
  Reply with_fibre_file(const Request& request,
                        const std::function<Reply(const Path&, const Execution&)>& use) const {
    if (request.query.contains("given")) {
      const auto number = static_cast<std::size_t>(parse_integer(query_value(request, "given")).value_or(-1));
      if (number >= source_.fibre_files.size())
        throw UsageError("given is not the number of a --tracts file.");
      return use(source_.fibre_files[number], job(request));
    }
    const ScratchFolder folder;
    const std::string from = lower_case(query_value(request, "from"));
    const std::string_view packing = from.ends_with(".gz") ? ".gz" : "";
    const Path path =
        folder.path() /
        fmt::format("upload.{}{}", known_format(from.substr(0, from.size() - packing.size())), packing);
    try {
      Outputs outputs(false);
      OutputFile& file = outputs.create(path);
      request.read_body([&](std::string_view piece) { file.write(piece); });
      outputs.commit();
      return use(path, job(request));
    } catch (const Error& error) {
      // The user knows the file by another name.
      const std::string_view message = error.what();
      if (!message.starts_with(path.native())) throw;
      throw Error(fmt::format("This file{}", message.substr(path.native().size())));
    }
  }

  const Scene& scene_;
  SceneSource source_;
  unsigned threads_;
  decltype(Execution::on_warning) on_warning_;
  std::string description_;
};

}  // namespace

Routes dti_routes(const Scene& scene, const SceneSource& source, const Execution& execution) {
  const auto service = std::make_shared<const DtiService>(scene, source, execution);
  Routes routes = page_routes("dti");
  routes["scene"] = {std::bind_front(&DtiService::description, service)};
  routes["volumes"] = {std::bind_front(&DtiService::volumes, service)};
  routes["track"] = {std::bind_front(&DtiService::track, service), kMaxRequestBytes};
  routes["save"] = {std::bind_front(&DtiService::save, service), kMaxRequestBytes};
  routes["command"] = {std::bind_front(&DtiService::command, service), kMaxRequestBytes};
  routes["glyphs"] = {std::bind_front(&DtiService::glyphs, service), kMaxRequestBytes};
  routes["open"] = {std::bind_front(&DtiService::open, service), kMaxTransferBytes};
  routes["convert"] = {std::bind_front(&DtiService::convert, service), kMaxTransferBytes};
  if (scene.kind() == SceneKind::field) {
    routes["seed-points"] = {std::bind_front(&DtiService::seed_points, service), kMaxRequestBytes};
  }
  return routes;
}

}  // namespace tracta::viewer
