// The plug-in tracta-video.so, which reads every video but MJPEG in AVI. Linking FFmpeg would slow the start
// of every command.
//
// One pass over the packets, without decoding, gives each its frame's number. A decoder is handed that number
// as the packet's time and gives it back with the frame, so a frame that fails leaves a gap and shifts
// nothing.
extern "C" {
#include <libswscale/swscale.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "core/progress.hpp"
#include "io/byte_order.hpp"
#include "io/ffmpeg_input.hpp"
#include "io/frame_store.hpp"

namespace tracta {
namespace {

/// Of a packet that is decoded for others' sake, but is not shown.
constexpr std::int32_t kUnshown = -1;
/// No codec moves a frame further than this. Times that would are those of recordings joined end to end.
constexpr std::int64_t kMostReordering = 64;
/// Where every packet is a key frame, only one in so many is noted.
constexpr std::size_t kLeastKeySpacing = 16;

/// A packet from which decoding may start.
struct KeyPacket {
  bool is(const AVPacket& packet) const { return packet.pos == position && packet.size == size; }

  std::size_t ordinal = 0;
  std::int64_t timestamp = AV_NOPTS_VALUE;
  std::int64_t position = -1;
  int size = 0;
};

/// The size that the start of an AVI or a Matroska file gives it, or else 0. FFmpeg takes an early end of
/// these for an ordinary one.
std::uint64_t claimed_file_bytes(const PositionedFile& file) {
  const std::string start = file.read(0, 128);
  if (start.starts_with("RIFF") && start.size() >= 8) return load_number<std::uint32_t>(&start[4]) + 8U;
  // A Segment's size has 56 bits after a byte of 1, which are all set where it is not known.
  constexpr std::uint64_t kSizeBits = (std::uint64_t{1} << 56) - 1;
  const std::size_t segment = start.find("\x18\x53\x80\x67\x01");
  if (!start.starts_with("\x1A\x45\xDF\xA3") || segment == std::string::npos || segment + 12 > start.size())
    return 0;
  const std::uint64_t size = load_number<std::uint64_t>(&start[segment + 4], true) & kSizeBits;
  return size == kSizeBits ? 0 : segment + 12 + size;
}

class FfmpegStore final : public FrameStore {
 public:
  FfmpegStore(const Path& path, const Execution& execution) : file(path) {
    FfmpegInput input(file);
    const AVCodecParameters& codec = *input.stream().codecpar;
    const AVInputFormat& container = *input.container().iformat;
    const std::string_view container_name = container.name;
    const std::string_view long_name = container.long_name != nullptr ? container.long_name : container.name;
    format_ = fmt::format("{} in {}", avcodec_get_name(codec.codec_id), long_name);
    holds_pictures = codec.codec_id == AV_CODEC_ID_MJPEG || codec.codec_id == AV_CODEC_ID_PNG;
    if (!holds_pictures && avcodec_find_decoder(codec.codec_id) == nullptr) {
      throw file_error(path, fmt::format("this FFmpeg has no decoder for its codec ({})", format_),
                       "Export it as a folder of frames, or in another codec");
    }
    // A bare stream has no times, but FFmpeg invents 25 frames a second.
    const bool has_times = (container.flags & AVFMT_NOTIMESTAMPS) == 0 && !long_name.starts_with("raw ") &&
                           !container_name.ends_with("_pipe") && container_name != "mpjpeg";
    const bool is_avi = container_name == "avi";
    const std::vector<std::int64_t> stamps = list_packets(input, is_avi, execution);
    if (is_avi || !has_times || !number_by_time(stamps, input.stream().time_base)) {
      number_in_order(stamps, is_avi);
      if (has_times)
        frame_rate_ = is_avi ? av_inv_q(input.stream().time_base) : input.stream().avg_frame_rate;
      counts_outputs = codec.video_delay > 0;
    }
    is_cut_ |= claimed_file_bytes(file) > file.size() ||
               (!is_avi && avformat_index_get_entries_count(&input.stream()) > std::ssize(frame_of_packet));
    if (is_cut_ && frames() > 0) warn(execution, cut_short_warning(path, frames()));
  }

  std::uint64_t frames() const override { return has_packet.size(); }
  std::optional<double> time(std::uint64_t frame) const override {
    if (!times_.empty()) return times_[frame];
    if (frame_rate_.num <= 0 || frame_rate_.den <= 0) return std::nullopt;
    return static_cast<double>(frame) * frame_rate_.den / frame_rate_.num;
  }
  std::string format() const override { return format_; }
  std::unique_ptr<PacketReader> read_from(std::uint64_t first_frame) const override;

  /// The last key frame that is shown no later than `frame`, unless decoding must start at the first packet.
  const KeyPacket* key_for(std::uint64_t frame) const {
    const auto after = std::ranges::upper_bound(
        keys_, static_cast<std::int64_t>(frame), {},
        [&](const KeyPacket& key) { return std::int64_t{frame_of_packet[key.ordinal]}; });
    return counts_outputs || after == keys_.begin() ? nullptr : &after[-1];
  }

  PositionedFile file;
  /// In the file's order.
  std::vector<std::int32_t> frame_of_packet;
  /// For each frame.
  std::vector<bool> has_packet;
  /// Each packet is a picture file, which the caller decodes.
  bool holds_pictures = false;
  /// The codec reorders frames and the container does not say how, so they are numbered as they come out.
  bool counts_outputs = false;

 private:
  /// Returns each packet's time, which in AVI is its slot.
  std::vector<std::int64_t> list_packets(FfmpegInput& input, bool is_avi, const Execution& execution) {
    std::vector<std::int64_t> stamps;
    while (const AVPacket* const packet = input.next()) {
      throw_if_cancelled(execution);
      if (stamps.size() == kMaxVideoFrames) throw too_many_frames_error(file.path());
      const bool is_spaced = stamps.size() >= (keys_.empty() ? 0 : keys_.back().ordinal) + kLeastKeySpacing;
      if ((packet->flags & AV_PKT_FLAG_KEY) != 0 && is_spaced && packet->pos >= 0)
        keys_.push_back({stamps.size(), packet->dts != AV_NOPTS_VALUE ? packet->dts : packet->pts,
                         packet->pos, packet->size});
      stamps.push_back(is_avi ? packet->dts : packet->pts);
      frame_of_packet.push_back((packet->flags & AV_PKT_FLAG_DISCARD) != 0 ? kUnshown : 0);
      is_cut_ = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    }
    // The last packet is only a part of one.
    if (is_cut_) {
      stamps.pop_back();
      frame_of_packet.pop_back();
      if (!keys_.empty() && keys_.back().ordinal == stamps.size()) keys_.pop_back();
    }
    is_cut_ |= input.has_failed();
    return stamps;
  }

  /// False where the times cannot be those of the frames.
  bool number_by_time(const std::vector<std::int64_t>& stamps, AVRational tick) {
    if (std::ranges::count(stamps, AV_NOPTS_VALUE) > 0 || tick.num <= 0 || tick.den <= 0) return false;
    std::vector<std::int32_t> order(stamps.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int32_t packet) { return stamps[packet]; });
    for (std::int64_t place = 0; place < std::ssize(order); ++place) {
      if (std::abs(order[place] - place) > kMostReordering) return false;
    }
    std::erase_if(order, [&](std::int32_t packet) { return frame_of_packet[packet] == kUnshown; });
    for (const std::int32_t packet : order) {
      frame_of_packet[packet] = static_cast<std::int32_t>(times_.size());
      times_.push_back((static_cast<double>(stamps[packet]) - static_cast<double>(stamps[order[0]])) *
                       tick.num / tick.den);
    }
    has_packet.assign(times_.size(), true);
    return true;
  }

  /// FFmpeg passes over AVI's empty chunks, but counts them in the next packet's time.
  void number_in_order(const std::vector<std::int64_t>& stamps, bool is_avi) {
    // Each empty chunk takes 8 bytes.
    const auto most_slots = static_cast<std::int64_t>(std::min(file.size() / 8, kMaxVideoFrames));
    for (std::size_t packet = 0; packet < stamps.size(); ++packet) {
      if (frame_of_packet[packet] == kUnshown) continue;
      if (is_avi && stamps[packet] > std::ssize(has_packet) && stamps[packet] < most_slots)
        has_packet.resize(stamps[packet]);
      frame_of_packet[packet] = static_cast<std::int32_t>(has_packet.size());
      has_packet.push_back(true);
    }
  }

  std::string format_;
  std::vector<KeyPacket> keys_;
  std::vector<double> times_;
  AVRational frame_rate_{0, 1};
  bool is_cut_ = false;
};

/// To full-range RGB, by the matrix and the range that the frame names, as FFmpeg's own program does.
class RgbxConverter {
 public:
  bool convert(const AVFrame& frame, Packet& packet) {
    scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width, frame.height,
                                       static_cast<AVPixelFormat>(frame.format), frame.width, frame.height,
                                       AV_PIX_FMT_RGBA, SWS_BICUBIC, nullptr, nullptr, nullptr));
    if (scaler_ == nullptr) return false;
    const int* const matrix = sws_getCoefficients(frame.colorspace);
    constexpr int kUnchanged = 1 << 16;
    sws_setColorspaceDetails(scaler_.get(), matrix, frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0, matrix, 1,
                             0, kUnchanged, kUnchanged);
    // swscale's vector code needs aligned rows, and writes past their ends.
    if (rgbx_->width != frame.width || rgbx_->height != frame.height) {
      av_frame_unref(rgbx_.get());
      rgbx_->format = AV_PIX_FMT_RGBA;
      rgbx_->width = frame.width;
      rgbx_->height = frame.height;
      if (av_frame_get_buffer(rgbx_.get(), 0) < 0) throw std::bad_alloc();
    }
    if (sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, rgbx_->data, rgbx_->linesize) <=
        0)
      return false;
    packet.width = frame.width;
    packet.height = frame.height;
    for (std::size_t y = 0; y < packet.height; ++y)
      packet.bytes.append(reinterpret_cast<const char*>(rgbx_->data[0]) + y * rgbx_->linesize[0],
                          4 * packet.width);
    return true;
  }

 private:
  std::unique_ptr<SwsContext, decltype(&sws_freeContext)> scaler_{nullptr, sws_freeContext};
  FfmpegOwner<AVFrame, av_frame_free> rgbx_{allocated(av_frame_alloc())};
};

class FfmpegReader final : public PacketReader {
 public:
  FfmpegReader(std::shared_ptr<const FfmpegStore> store, std::uint64_t first)
      : store_(std::move(store)), next_frame_(first) {}

  bool read(Packet& packet) override {
    if (next_frame_ >= store_->frames()) return false;
    if (!input_) start();
    packet.frame = next_frame_++;
    packet.bytes.clear();
    packet.content = Packet::Content::dropped;
    if (!store_->has_packet[packet.frame]) return true;
    const auto wanted = static_cast<std::int64_t>(packet.frame);
    while (ready_frame_ < wanted) ready_frame_ = store_->holds_pictures ? next_picture() : next_decoded();
    packet.content = Packet::Content::damaged;
    if (ready_frame_ != wanted) return true;
    if (store_->holds_pictures) {
      packet.bytes.assign(reinterpret_cast<const char*>(picture_->data), picture_->size);
      packet.content = Packet::Content::picture;
    } else if (!follows_damage_ && converter_.convert(*decoded_, packet)) {
      packet.content = Packet::Content::pixels;
    }
    return true;
  }

 private:
  static constexpr std::int64_t kEnd = INT64_MAX;

  void start() {
    input_.emplace(store_->file);
    if (const KeyPacket* const key = store_->key_for(next_frame_)) go_to(*key);
    if (store_->holds_pictures) return;
    const AVCodecParameters* const parameters = input_->stream().codecpar;
    const AVCodec* const codec = avcodec_find_decoder(parameters->codec_id);
    decoder_.reset(allocated(avcodec_alloc_context3(codec)));
    int status = avcodec_parameters_to_context(decoder_.get(), parameters);
    // With more, a failure is reported some packets late, and could not be tied to its frame.
    decoder_->thread_count = 1;
    decoder_->max_pixels = kMaxFramePixels;
    if (status >= 0) status = avcodec_open2(decoder_.get(), codec, nullptr);
    if (status < 0)
      throw damaged_file_error(store_->file.path(),
                               "FFmpeg cannot decode it (" + ffmpeg_message(status) + ")");
  }

  /// Some containers seek only roughly. Where one passes the key, the packets before it are read instead.
  void go_to(const KeyPacket& key) {
    next_packet_ = key.ordinal;
    if (input_->seek(key.timestamp)) {
      while ((held_ = input_->next()) != nullptr && held_->pos <= key.position) {
        if (key.is(*held_)) return;
      }
    }
    input_.emplace(store_->file);
    for (std::size_t ordinal = 0; ordinal <= key.ordinal; ++ordinal) held_ = input_->next();
  }

  /// With its frame's number as its time. Null after the last.
  AVPacket* take_packet() {
    if (next_packet_ == store_->frame_of_packet.size()) return nullptr;
    AVPacket* const packet = held_ != nullptr ? std::exchange(held_, nullptr) : input_->next();
    if (packet == nullptr) return nullptr;
    packet->pts = store_->frame_of_packet[next_packet_++];
    packet->dts = AV_NOPTS_VALUE;
    // An unshown frame must come out too, since it may be damaged or end the damage.
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
    return packet;
  }

  std::int64_t next_picture() {
    picture_ = take_packet();
    return picture_ != nullptr ? picture_->pts : kEnd;
  }

  std::int64_t next_decoded() {
    while (true) {
      const int status = avcodec_receive_frame(decoder_.get(), decoded_.get());
      if (status == 0) return note_decoded();
      if (is_draining_) return kEnd;
      if (status != AVERROR(EAGAIN)) note_failure();
      const AVPacket* const packet = take_packet();
      is_draining_ = packet == nullptr;
      if (packet != nullptr) last_sent_ = packet->pts;
      if (avcodec_send_packet(decoder_.get(), packet) < 0 && !is_draining_) note_failure();
    }
  }

  void note_failure() { failed_frames_.insert(last_sent_); }

  /// A decoder hides damage, and builds on what it invented until the next key frame.
  std::int64_t note_decoded() {
    std::int64_t frame = decoded_->pts;
    if (store_->counts_outputs) {
      const auto& slots = store_->frame_of_packet;
      while (outputs_ < slots.size() && failed_frames_.contains(slots[outputs_])) ++outputs_;
      frame = outputs_ < slots.size() ? slots[outputs_++] : kEnd;
    }
    const auto later_failures = failed_frames_.upper_bound(frame);
    follows_damage_ |= later_failures != failed_frames_.begin();
    failed_frames_.erase(failed_frames_.begin(), later_failures);
    if (decoded_->key_frame != 0) follows_damage_ = false;
    follows_damage_ |= decoded_->decode_error_flags != 0 || (decoded_->flags & AV_FRAME_FLAG_CORRUPT) != 0;
    return frame;
  }

  std::shared_ptr<const FfmpegStore> store_;
  std::uint64_t next_frame_;
  std::optional<FfmpegInput> input_;
  std::size_t next_packet_ = 0;
  /// Read in the search for it, and not yet taken.
  AVPacket* held_ = nullptr;
  /// The number of `picture_` or of `decoded_`.
  std::int64_t ready_frame_ = kUnshown;
  const AVPacket* picture_ = nullptr;

  FfmpegOwner<AVCodecContext, avcodec_free_context> decoder_;
  FfmpegOwner<AVFrame, av_frame_free> decoded_{allocated(av_frame_alloc())};
  RgbxConverter converter_;
  std::int64_t last_sent_ = kUnshown;
  std::set<std::int64_t> failed_frames_;
  std::size_t outputs_ = 0;
  bool follows_damage_ = false;
  bool is_draining_ = false;
};

std::unique_ptr<PacketReader> FfmpegStore::read_from(std::uint64_t first_frame) const {
  return std::make_unique<FfmpegReader>(std::static_pointer_cast<const FfmpegStore>(shared_from_this()),
                                        first_frame);
}

}  // namespace
}  // namespace tracta

extern "C" [[gnu::visibility("default")]] tracta::OpenVideoFunction tracta_open_video;

void tracta_open_video(const tracta::Path& path, const tracta::Execution& execution,
                       std::shared_ptr<const tracta::FrameStore>& store) {
  static std::once_flag silenced;
  std::call_once(silenced, av_log_set_level, AV_LOG_QUIET);
  store = std::make_shared<tracta::FfmpegStore>(path, execution);
}
