#include "viewer/capsule/routes.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/core/text.hpp"
#include "capsule/barriers/barriers.hpp"
#include "capsule/report/exam_report.hpp"
#include "viewer/server/page.hpp"
#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

constexpr std::uint64_t kMaxCorrectionsBytes = 4096;

/// `corrections` maps a zone to its first frame, or to null where it is not in the exam.
Corrections corrections_in(const nlohmann::json& asked) {
  const auto found = asked.find("corrections");
  if (found == asked.end() || !found->is_object()) throw UsageError("corrections must be an object.");
  Corrections corrections;
  for (const auto& [zone, frame] : found->items()) {
    if (!frame.is_null() && !frame.is_number_unsigned())
      throw UsageError("a first frame is a whole number from 0.");
    corrections[capsule::barrier_named(zone)] =
        frame.is_null() ? Correction{} : Correction{frame.get<std::uint64_t>()};
  }
  return corrections;
}

}  // namespace

CapsuleService::CapsuleService(picture::Video video, Path folder, std::vector<std::string> warnings,
                               const Execution& execution)
    : video_(std::move(video)),
      folder_(std::move(folder)),
      execution_(execution),
      warnings_(std::move(warnings)) {
  execution_.cancel = &stopping_;
  execution_.on_warning = [this, tell = execution.on_warning](std::string_view message) {
    if (tell) tell(message);
    const std::scoped_lock lock(mutex_);
    warnings_.emplace_back(message);
  };
  execution_.on_progress = [this](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    const std::scoped_lock lock(mutex_);
    stage_ = stage;
    share_done_ = total == 0 ? 0 : static_cast<double>(done) / static_cast<double>(total);
  };
}

void CapsuleService::open() {
  Review opened(video_, folder_, execution_);
  const std::scoped_lock lock(mutex_);
  review_.emplace(std::move(opened));
}

void CapsuleService::start(Segmenter segmenter) {
  worker_ = std::jthread([this, segmenter = std::move(segmenter)] { segment_and_open(segmenter); });
}

CapsuleService::~CapsuleService() { stopping_ = true; }

void CapsuleService::segment_and_open(const Segmenter& segmenter) {
  try {
    segmenter(warnings_, execution_);
    open();
  } catch (const std::exception& error) {
    if (stopping_) return;
    execution_.on_warning(fmt::format("the exam could not be segmented: {}", error.what()));
    const std::scoped_lock lock(mutex_);
    warnings_.pop_back();
    failure_ = std::current_exception();
    failure_text_ = error.what();
  }
}

void CapsuleService::finish() {
  stopping_ = true;
  if (worker_.joinable()) worker_.join();
  if (failure_) std::rethrow_exception(failure_);
}

Review& CapsuleService::review() {
  if (!review_) throw Error("The exam has no result yet.");
  return *review_;
}

Reply CapsuleService::state(const Request& /*request*/) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> warnings = warnings_;
  if (review_) {
    for (const std::string& warning : capsule::exam_warnings(review_->exam(), review_->segments())) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
  return json_reply(
      {{"name", capsule::video_name(video_)},
       {"frames", video_.frames()},
       {"stage", stage_},
       {"shareDone", share_done_},
       {"failure", failure_text_},
       {"warnings", warnings},
       {"revision", revision_},
       {"segments", review_ ? nlohmann::json::parse(segments_json(review_->segments())) : nullptr}});
}

/// For each frame a time of 8 bytes, then for each its four scores of 4, its zone of 1, and perhaps its
/// colour of 3.
Reply CapsuleService::table(const Request& /*request*/) {
  const std::scoped_lock lock(mutex_);
  const capsule::Exam& exam = review().exam();
  Reply reply{kBinary,
              {memory_of(exam.table.times), memory_of(exam.table.scores), memory_of(exam.table.zones)}};
  if (exam.source) reply.pieces.push_back(memory_of(exam.source->colours));
  return reply;
}

Reply CapsuleService::picture(const Request& request) const {
  const auto frame = static_cast<std::uint64_t>(parse_integer(query_value(request, "frame")).value_or(-1));
  if (frame >= video_.frames()) throw UsageError(fmt::format("frame takes 0 to {}.", video_.frames() - 1));
  // A damaged frame is no failure of the request, so it gives an empty body.
  return reply_with("image/jpeg", {video_.jpeg(frame).value_or("")});
}

Reply CapsuleService::preview(const Request& request) {
  const Corrections corrections = corrections_in(read_json(request));
  const std::scoped_lock lock(mutex_);
  return reply_with("application/json", {segments_json(review().with(corrections))});
}

Reply CapsuleService::save(const Request& request) {
  const nlohmann::json asked = read_json(request);
  const Corrections corrections = corrections_in(asked);
  const std::scoped_lock lock(mutex_);
  if (!asked.contains("revision") || asked["revision"] != revision_) {
    throw Error(
        "Another page has saved this exam since this one read it. Note your corrections, and reload.");
  }
  const std::vector<std::string> copies = review().save(corrections);
  return json_reply({{"revision", ++revision_}, {"copies", copies}});
}

Reply CapsuleService::report_file(const Request& /*request*/) {
  const std::scoped_lock lock(mutex_);
  return reply_with(kBinary, {capsule::exam_report_html(review().exam(), review().segments(), &video_)});
}

Routes CapsuleService::routes() {
  Routes routes = page_routes("capsule");
  routes["state"] = {std::bind_front(&CapsuleService::state, this)};
  routes["table"] = {std::bind_front(&CapsuleService::table, this)};
  routes["picture"] = {std::bind_front(&CapsuleService::picture, this)};
  routes["report"] = {std::bind_front(&CapsuleService::report_file, this)};
  routes["preview"] = {std::bind_front(&CapsuleService::preview, this), kMaxCorrectionsBytes};
  routes["save"] = {std::bind_front(&CapsuleService::save, this), kMaxCorrectionsBytes};
  return routes;
}

}  // namespace tracta::viewer
