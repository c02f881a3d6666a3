// Gives each packet its frame's number, and finds the frames that are missing: by the index of an AVI, and by
// the times elsewhere.
#include "picture/video/ffmpeg_survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/progress.hpp"
#include "picture/video/ffmpeg_containers.hpp"
#include "picture/video/frame_store.hpp"

namespace tracta::picture {
namespace {

/// No codec moves a frame further than this.
constexpr std::int64_t kMostReordering = 64;
/// In packets. Each stretch costs a new decoder.
constexpr std::int32_t kLeastKeySpacing = 16;
/// More than a container of video alone puts between two packets.
constexpr std::int64_t kMostFramingBytes = 64;

struct ListedPacket {
  std::int64_t pts;
  std::int64_t dts;
  std::int64_t position;
  int size;
  bool is_shown;
  /// It is known that no later packet is shown before it.
  bool is_closed_key;
};

/// The steps between rising times that leave frames out.
struct TimeGaps {
  explicit TimeGaps(const std::vector<double>& steps) {
    if (steps.size() < 3) return;
    std::vector<double> sorted = steps;
    std::ranges::nth_element(sorted, sorted.begin() + std::ssize(sorted) / 2);
    const double median = sorted[sorted.size() / 2];
    if (median <= 0) return;
    // Times are rounded, so the mean is nearer to the period.
    std::erase_if(sorted, [&](double step) { return std::abs(step - median) > kTolerance * median; });
    period = std::reduce(sorted.begin(), sorted.end()) / static_cast<double>(sorted.size());
    is_constant_rate = find_multiples(steps);
    if (!is_constant_rate) find_lone_long_steps(steps);
  }

  std::vector<std::size_t> places;
  double period = 0;
  /// Each gap is a whole number of periods. Otherwise nothing says how many frames one held, if any.
  bool is_constant_rate = false;

 private:
  static constexpr double kTolerance = 0.2;

  bool are_few(std::size_t steps) const { return places.size() <= 1 + steps / 10; }

  bool find_multiples(const std::vector<double>& steps) {
    const auto periods = [&](std::size_t place) { return std::round(steps[place] / period); };
    double missing = 0;
    for (std::size_t place = 0; place < steps.size(); ++place) {
      if (periods(place) < 1 || std::abs(steps[place] / period - periods(place)) > kTolerance) return false;
      if (periods(place) == 1) continue;
      // Three long steps alike are a slower rate.
      if (place >= 2 && periods(place - 1) == periods(place) && periods(place - 2) == periods(place))
        return false;
      places.push_back(place);
      missing += periods(place) - 1;
    }
    return are_few(steps.size()) && missing <= static_cast<double>(steps.size());
  }

  void find_lone_long_steps(const std::vector<double>& steps) {
    places.clear();
    for (std::size_t place = 1; place + 1 < steps.size(); ++place) {
      // Two on each side, since the loss of reordered frames leaves gaps side by side.
      const double before = std::min(steps[place - 1], steps[std::max<std::size_t>(place, 2) - 2]);
      const double after = std::min(steps[place + 1], steps[std::min(place + 2, steps.size() - 1)]);
      if (steps[place] > 1.75 * std::max(before, after)) places.push_back(place);
    }
    if (!are_few(steps.size())) places.clear();
  }
};

class Surveyor {
 public:
  Surveyor(VideoSurvey& survey, const Execution& execution)
      : survey_(survey), execution_(execution), input_(survey.file) {}

  void run() {
    const std::string_view name = container().name;
    const std::string_view long_name = container().long_name != nullptr ? container().long_name : name;
    survey_.format = fmt::format("{} in {}", avcodec_get_name(codec().codec_id), long_name);
    survey_.holds_pictures = codec().codec_id == AV_CODEC_ID_MJPEG || codec().codec_id == AV_CODEC_ID_PNG;
    if (!survey_.holds_pictures && avcodec_find_decoder(codec().codec_id) == nullptr) {
      throw file_error(survey_.file.path(),
                       fmt::format("this FFmpeg has no decoder for its codec ({})", survey_.format),
                       "Export it as a folder of frames, or in another codec");
    }
    // A bare stream has no times, but FFmpeg invents 25 frames a second.
    const bool has_times = (container().flags & AVFMT_NOTIMESTAMPS) == 0 && !long_name.starts_with("raw ") &&
                           !name.ends_with("_pipe") && name != "mpjpeg";
    if (name == "avi") avi_.emplace(survey_.file, input_.stream());
    list_packets();
    survey_.counts_outputs = codec().video_delay > 0;
    if (avi_) {
      number_by_slot();
    } else if (!has_times || !number_by_time()) {
      number_in_order(has_times);
    }
    choose_keys();
    const std::uint64_t packets_end = packets_.empty() ? 0 : packets_.back().position + packets_.back().size;
    is_cut_ |= is_cut_short(survey_.file, name, packets_end) ||
               (!avi_ && avformat_index_get_entries_count(&input_.stream()) > survey_.packets());
    if (is_cut_ && frames() > 0) warn(execution_, cut_short_warning(survey_.file.path(), frames()));
  }

 private:
  const AVInputFormat& container() const { return *input_.container().iformat; }
  const AVCodecParameters& codec() const { return *input_.stream().codecpar; }
  std::size_t frames() const { return survey_.packet_of_frame.size(); }
  void warn_of(std::string_view text) const {
    warn(execution_, fmt::format("{}: {}", survey_.file.path().string(), text));
  }

  void list_packets() {
    while (AVPacket* const packet = input_.next()) {
      throw_if_cancelled(execution_);
      if (packets_.size() == kMaxVideoFrames) throw too_many_frames_error(survey_.file.path());
      if (avi_) avi_->correct(*packet);
      const bool is_key = (packet->flags & AV_PKT_FLAG_KEY) != 0;
      packets_.push_back({packet->pts, packet->dts, packet->pos, packet->size,
                          (packet->flags & AV_PKT_FLAG_DISCARD) == 0, is_key && is_idr(*packet)});
      survey_.is_key.push_back(is_key);
      is_cut_ = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
      has_lasting_state_ |= packets_.size() > 1 &&
                            av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr;
      has_lasting_state_ |= av_packet_get_side_data(packet, AV_PKT_DATA_PALETTE, nullptr) != nullptr;
    }
    // The last packet is only a part of one.
    if (is_cut_) packets_.pop_back();
    is_cut_ |= input_.has_failed();
    survey_.frame_of_packet.assign(packets_.size(), VideoSurvey::kNone);
    survey_.precedes_loss.resize(packets_.size());
  }

  /// H.264's instantaneous decoder refresh, where start codes mark the units.
  bool is_idr(const AVPacket& packet) const {
    if (codec().codec_id != AV_CODEC_ID_H264) return false;
    constexpr std::string_view kStartCode("\0\0\1", 3);
    const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
    if (codec().extradata_size > 0 && codec().extradata[0] == 1) return false;
    for (auto at = bytes.find(kStartCode); at < bytes.size() && at + 3 < bytes.size();
         at = bytes.find(kStartCode, at + 3)) {
      const int unit = bytes[at + 3] & 0x1F;
      if (unit == 1 || unit == 5) return unit == 5;
    }
    return false;
  }

  void add_frame(std::int32_t packet) {
    if (frames() == kMaxVideoFrames) throw too_many_frames_error(survey_.file.path());
    if (packet != VideoSurvey::kNone) survey_.frame_of_packet[packet] = static_cast<std::int32_t>(frames());
    survey_.packet_of_frame.push_back(packet);
  }

  void number_in_order(bool has_times) {
    for (std::int32_t packet = 0; packet < survey_.packets(); ++packet) {
      if (packets_[packet].is_shown) add_frame(packet);
    }
    if (has_times) survey_.frame_rate = input_.stream().avg_frame_rate;
    if (frames() > 1 && survey_.time(0)) {
      warn_of(fmt::format(
          "its own times are missing or out of order, so its frames are taken to come at {:.4g} a "
          "second, with none lost. Give the rate or the timestamps if that is wrong.",
          av_q2d(survey_.frame_rate)));
    }
  }

  /// FFmpeg passes over AVI's empty chunks, but counts them in the next packet's time.
  void number_by_slot() {
    // Each empty chunk takes 8 bytes.
    const auto add_empty_up_to = [&](std::uint64_t slot) {
      while (frames() < slot && slot < survey_.file.size() / 8) add_frame(VideoSurvey::kNone);
    };
    for (std::int32_t packet = 0; packet < survey_.packets(); ++packet) {
      add_empty_up_to(packets_[packet].dts);
      add_frame(packet);
    }
    for (const std::size_t packet : avi_->packets_after_loss) {
      if (packet > 0) survey_.precedes_loss[packet - 1] = true;
    }
    if (!packets_.empty() && avi_->listed_slots() > frames()) {
      survey_.precedes_loss.back() = true;
      add_empty_up_to(avi_->listed_slots());
    }
    if (avi_->uncounted_loss) {
      warn_of(
          fmt::format("it is damaged near frame {}, where no index says how many frames were lost. Later "
                      "frames and times may be shifted.",
                      *avi_->uncounted_loss));
    }
    is_cut_ |= !avi_->uncounted_loss && avi_->lacks_claimed_slots(frames());
    survey_.frame_rate = av_inv_q(input_.stream().time_base);
  }

  /// Each packet's time in ticks, with recordings that were joined put one after another. `joint` gets the
  /// first packet that goes back in time.
  std::vector<double> joined_times(std::int64_t ListedPacket::* field,
                                   std::optional<std::size_t>& joint) const {
    std::vector<double> times;
    times.reserve(packets_.size());
    for (const ListedPacket& packet : packets_) times.push_back(static_cast<double>(packet.*field));
    double end = 0;
    for (std::size_t first = 0, next = 0; first < times.size(); first = next) {
      double earliest = times[first];
      double latest = earliest;
      for (next = first + 1; next < times.size(); ++next) {
        const bool falls =
            packets_[next].dts != AV_NOPTS_VALUE && packets_[next].dts < packets_[next - 1].dts;
        // A key frame is shown after all that were decoded before it.
        if (survey_.is_key[next] ? times[next] < latest
                                 : falls && (container().flags & AVFMT_TS_DISCONT) != 0)
          break;
        earliest = std::min(earliest, times[next]);
        latest = std::max(latest, times[next]);
      }
      if (first > 0 && !joint) joint = first;
      for (std::size_t packet = first; packet < next; ++packet) times[packet] += end - earliest;
      const auto count = static_cast<double>(next - first);
      end += (latest - earliest) * count / std::max(count - 1, 1.0);
    }
    return times;
  }

  /// False where the times cannot be those of the frames.
  bool number_by_time() {
    const AVRational tick = input_.stream().time_base;
    const bool has_pts = std::ranges::count(packets_, AV_NOPTS_VALUE, &ListedPacket::pts) == 0;
    if (tick.num <= 0 || tick.den <= 0 ||
        (!has_pts && std::ranges::count(packets_, AV_NOPTS_VALUE, &ListedPacket::dts) > 0))
      return false;
    std::optional<std::size_t> joint;
    const std::vector<double> ticks = joined_times(has_pts ? &ListedPacket::pts : &ListedPacket::dts, joint);
    std::vector<std::int32_t> order(ticks.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int32_t packet) { return ticks[packet]; });
    for (std::int64_t place = 0; place < std::ssize(order); ++place) {
      if (std::abs(order[place] - place) > kMostReordering) return false;
    }
    std::erase_if(order, [&](std::int32_t packet) { return !packets_[packet].is_shown; });
    survey_.counts_outputs &= !has_pts;
    number_with_gaps(order, ticks, tick);
    if (joint) {
      warn_of(fmt::format(
          "its times go back at frame {}, as in recordings that were joined. The later frames are "
          "taken to follow on.",
          std::max(survey_.frame_of_packet[*joint], 0)));
    }
    return true;
  }

  void number_with_gaps(const std::vector<std::int32_t>& order, const std::vector<double>& ticks,
                        AVRational tick) {
    std::vector<double> steps;
    for (std::size_t place = 1; place < order.size(); ++place)
      steps.push_back(ticks[order[place]] - ticks[order[place - 1]]);
    const TimeGaps gaps(steps);
    for (std::size_t place = 0; place < order.size(); ++place) {
      const bool is_gap = std::ranges::binary_search(gaps.places, place);
      const long slots = is_gap && gaps.is_constant_rate ? std::lround(steps[place] / gaps.period) : 1;
      for (long slot = 0; slot < slots; ++slot) {
        add_frame(slot == 0 ? order[place] : VideoSurvey::kNone);
        const double later =
            slot == 0 ? 0 : steps[place] * static_cast<double>(slot) / static_cast<double>(slots);
        survey_.times.push_back((ticks[order[place]] - ticks[order[0]] + later) * tick.num / tick.den);
      }
      if (is_gap) mark_loss(order[place + 1], steps[place]);
    }
    if (gaps.is_constant_rate || gaps.places.empty()) return;
    warn_of(fmt::format(
        "its times jump by {:.4g} s after frame {}{}. If frames were lost there, they are not counted "
        "and later numbers are shifted.",
        steps[gaps.places[0]] * av_q2d(tick), gaps.places[0],
        gaps.places.size() > 1 ? fmt::format(", and in {} more places", gaps.places.size() - 1) : ""));
  }

  /// A frame that the recorder dropped harms no other, but one that the file lost does. Bytes that belong to
  /// no packet are the only sign. The table of an MP4 lists every packet, so it loses none.
  void mark_loss(std::int64_t near, double gap_ticks) {
    if (std::string_view(container().name).starts_with("mov")) return;
    constexpr std::int64_t kReach = 16;
    for (auto jump = std::max<std::int64_t>(near - kReach, 1);
         jump < std::min(near + kReach, std::ssize(packets_)); ++jump) {
      const std::int64_t before = packets_[jump - 1].dts;
      if (before == AV_NOPTS_VALUE ||
          static_cast<double>(packets_[jump].dts) - static_cast<double>(before) < 0.9 * gap_ticks)
        continue;
      // Where FFmpeg works out the decoding times, they lag by the codec's delay.
      auto after = std::max<std::int64_t>(jump - codec().video_delay, 1);
      // Ogg gives one time for a page of packets, and FFmpeg counts on from the last until it has read it.
      const bool is_ogg = std::string_view(container().name) == "ogg";
      while (is_ogg && after > 1 && packets_[after - 1].position == packets_[jump - 1].position) --after;
      for (; after <= jump; ++after) {
        const ListedPacket& last = packets_[after - 1];
        if (last.position < 0 || packets_[after].position < 0 ||
            packets_[after].position - last.position - last.size > kMostFramingBytes)
          survey_.precedes_loss[after - 1] = true;
      }
    }
  }

  void choose_keys() {
    if (has_lasting_state_) return;
    std::int32_t last = 0;
    for (std::int32_t ordinal = 0; ordinal < survey_.packets(); ++ordinal) {
      const ListedPacket& packet = packets_[ordinal];
      if (!survey_.is_key[ordinal] || ordinal < last + kLeastKeySpacing || packet.position < 0 ||
          survey_.frame_of_packet[ordinal] <= std::max(survey_.frame_of_packet[last], 0) ||
          (survey_.counts_outputs && !packet.is_closed_key))
        continue;
      survey_.keys.push_back(
          {ordinal, packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts, packet.position, packet.size});
      last = ordinal;
    }
  }

  VideoSurvey& survey_;
  const Execution& execution_;
  FfmpegInput input_;
  std::optional<AviSlots> avi_;
  std::vector<ListedPacket> packets_;
  /// A packet brings a palette or settings that later key frames do not repeat.
  bool has_lasting_state_ = false;
  bool is_cut_ = false;
};

}  // namespace

VideoSurvey::VideoSurvey(const Path& path, const Execution& execution) : file(path) {
  Surveyor(*this, execution).run();
}

std::optional<double> VideoSurvey::time(std::uint64_t frame) const {
  if (!times.empty()) return times[frame];
  if (frame_rate.num <= 0 || frame_rate.den <= 0) return std::nullopt;
  return static_cast<double>(frame) * frame_rate.den / frame_rate.num;
}

}  // namespace tracta::picture
