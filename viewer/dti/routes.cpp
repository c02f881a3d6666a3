#include "viewer/dti/routes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/option_table.hpp"
#include "base/core/progress.hpp"
#include "mri/pipeline/fibre_record.hpp"
#include "mri/tracking/options.hpp"
#include "viewer/dti/description.hpp"
#include "viewer/dti/download.hpp"
#include "viewer/dti/fibre_files.hpp"
#include "viewer/dti/fibre_message.hpp"
#include "viewer/server/page.hpp"
#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

constexpr std::uint64_t kMaxRequestBytes = std::uint64_t{1} << 20;

class DtiService {
 public:
  DtiService(const Scene& scene, SceneSource source, const Execution& execution)
      : scene_(scene),
        source_(std::move(source)),
        images_(source_.images),
        files_(scene, source_, images_),
        threads_(execution.threads),
        on_warning_(execution.on_warning) {
    nlohmann::json about = describe_scene(scene, execution);
    about["name"] = source_.name;
    if (source_.algorithm) about["settings"] = about["algorithms"][name_of(*source_.algorithm)]["settings"];
    if (source_.seeds > 0) about["settings"]["seeds"] = source_.seeds;
    about["deconvolves"] = source_.deconvolves;
    about["formats"] = mri::fibre_suffixes();
    about["files"] = files_.describe();
    about["images"] = images_.describe();
    about["shows_first_image"] = source_.shows_first_image;
    description_ = json_reply(about);
  }

  Reply description(const Request& /*request*/) const { return description_; }

  Reply volumes(const Request& /*request*/) const { return scene_volumes(scene_); }

  Reply track(const Request& request) const {
    const TrackRequest tracking = tracking_in(read_json(request), request);
    const mri::MapSampler map(scene_.maps().front().image);
    FibreMessage message;
    FibreFigures figures;
    const FibreSink take = [&](const FibreBatch& batch) {
      message.add(batch);
      figures.add(batch, map);
    };
    // A first deconvolution is no part of the tracking's time.
    if (tracking.is_on_fods()) scene_.fods();
    const Stopwatch stopwatch;
    const TrackSummary done = scene_.track(tracking, take, job(request));
    return message.finish(figures,
                          {{"seeds", done.seeds}, {"seconds", stopwatch.seconds()}, {"device", done.device}});
  }

  Reply upload(const Request& request) const { return files_.upload(request, job(request)); }

  Reply select(const Request& request) const { return files_.select(read_json(request), job(request)); }

  /// Tracks or selects again: a request always gives the same fibres, so the server keeps no result.
  Reply save(const Request& request) const {
    const nlohmann::json asked = read_json(request);
    const Execution execution = job(request);
    if (asked.contains("file")) return files_.save(asked, execution);
    const TrackRequest tracking = tracking_in(asked, request);
    const Grid& grid = scene_.grid();
    const mri::FibreHeader header =
        scene_.kind() == SceneKind::field
            ? mri::flow_header(tracking.flow, grid)
            : mri::tracking_header(mri::with_lengths(tracking.track, grid, scene_.mask()), grid);
    return fibre_download(asked, header, execution, [&](mri::FibreWriter& writer) {
      scene_.track(tracking, [&](const FibreBatch& batch) { writer.write(batch); }, execution);
    });
  }

  Reply command(const Request& request) const {
    const nlohmann::json asked = read_json(request);
    if (asked.contains("file")) return reply_with(kPlainText, {files_.command(asked, job(request))});
    const RequestRegions regions = parse_regions(asked, images_, job(request));
    const TrackRequest tracking = parse_track_request(asked, regions, scene_.kind());
    const std::string& start = tracking.is_on_fods() ? source_.fod_command : source_.command;
    const std::string& stem = output_stem(asked);
    const std::string places = scene_.kind() == SceneKind::field ? " --seed-points " + stem + "_seeds.txt"
                                                                 : regions.options(source_.shell_word);
    return reply_with(
        kPlainText, {fmt::format("{} {}{} -o {}.{}", start, request_options(tracking, scene_.kind()), places,
                                 stem, known_format(text_member(asked, "format")))});
  }

  Reply seed_points(const Request& request) const {
    std::string text;
    for (const auto [x, y, z] : scene_.seed_points(tracking_in(read_json(request), request))) {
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
    return {kBinary, {memory_of(*values)}, values};
  }

  Reply image(const Request& request) const {
    const nlohmann::json asked = read_json(request);
    return images_.volume(whole_member(asked, "image", 0, UINT32_MAX),
                          whole_member(asked, "volume", 0, UINT32_MAX), job(request));
  }

  Reply labels(const Request& request) const {
    return json_reply(images_.labels(whole_member(read_json(request), "image", 0, UINT32_MAX), job(request)));
  }

  Reply mask(const Request& request) const {
    return mask_reply(*images_.mask(read_json(request), job(request)));
  }

 private:
  Execution job(const Request& request) const {
    return {.threads = threads_, .on_warning = on_warning_, .cancel = request.abandoned};
  }

  TrackRequest tracking_in(const nlohmann::json& asked, const Request& request) const {
    return parse_track_request(asked, parse_regions(asked, images_, job(request)), scene_.kind());
  }

  const Scene& scene_;
  SceneSource source_;
  SceneImages images_;
  FibreFiles files_;
  unsigned threads_;
  decltype(Execution::on_warning) on_warning_;
  Reply description_;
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
  routes["image"] = {std::bind_front(&DtiService::image, service), kMaxRequestBytes};
  routes["labels"] = {std::bind_front(&DtiService::labels, service), kMaxRequestBytes};
  routes["mask"] = {std::bind_front(&DtiService::mask, service), kMaxRequestBytes};
  routes["select"] = {std::bind_front(&DtiService::select, service), kMaxRequestBytes};
  routes["upload"] = {std::bind_front(&DtiService::upload, service), kMaxTransferBytes};
  if (scene.kind() == SceneKind::field) {
    routes["seed-points"] = {std::bind_front(&DtiService::seed_points, service), kMaxRequestBytes};
  }
  return routes;
}

}  // namespace tracta::viewer
