#include "picture/video/ffmpeg_decoder.hpp"

#include <algorithm>

#include "picture/pixels/frame.hpp"
#include "picture/video/video.hpp"

namespace tracta::picture {
namespace {

constexpr std::size_t kMaxRecentBytes = std::size_t{2} << 20;
constexpr std::size_t kMaxRecentPackets = 1024;
/// Nearer than this, reading on is preferred to a seek, which may fail and cost a pass from the start.
constexpr std::int32_t kLeastSeekPackets = 1024;
/// A frame that has not come out after so many more packets never will: 16 B-frames and a delay of 16.
constexpr std::int32_t kLongestWait = 34;

thread_local std::uint64_t logged_errors = 0;

}  // namespace

void count_ffmpeg_errors() {
  av_log_set_callback(
      [](void*, int level, const char*, va_list) { logged_errors += level <= AV_LOG_ERROR ? 1 : 0; });
}

AVPacket* PacketSource::at(std::int32_t ordinal) {
  const auto after = std::ranges::upper_bound(survey_.keys, ordinal, {}, &KeyPacket::ordinal);
  const KeyPacket* const key = after == survey_.keys.begin() ? nullptr : &after[-1];
  if (ordinal < next_ - std::ssize(recent_) || (key != nullptr && key->ordinal > next_ + kLeastSeekPackets))
    go_to(key);
  while (next_ <= ordinal) {
    AVPacket* const packet = input_->next();
    if (packet == nullptr) return nullptr;
    keep(*packet);
  }
  return recent_.end()[ordinal - next_].get();
}

/// Some containers seek only roughly. Where one passes the key, the packets before it are read instead.
void PacketSource::go_to(const KeyPacket* key) {
  recent_.clear();
  recent_bytes_ = 0;
  if (key != nullptr && input_->seek(key->timestamp)) {
    for (AVPacket* packet = nullptr; (packet = input_->next()) != nullptr && packet->pos <= key->position;) {
      if (packet->pos != key->position || packet->size != key->size) continue;
      next_ = key->ordinal;
      return keep(*packet);
    }
  }
  input_.emplace(survey_.file);
  next_ = 0;
}

void PacketSource::keep(AVPacket& packet) {
  while (recent_bytes_ > kMaxRecentBytes || recent_.size() == kMaxRecentPackets) {
    recent_bytes_ -= recent_.front()->size;
    recent_.pop_front();
  }
  recent_.emplace_back(allocated(av_packet_clone(&packet)));
  recent_bytes_ += packet.size;
  ++next_;
}

StretchDecoder::StretchDecoder(const VideoSurvey& survey, PacketSource& source, std::int32_t first,
                               std::int32_t end)
    : survey_(survey), source_(source), first_(first), next_(first), end_(end), place_(first) {
  const AVCodec* const decoder = avcodec_find_decoder(source.codec().codec_id);
  codec_.reset(allocated(avcodec_alloc_context3(decoder)));
  int status = avcodec_parameters_to_context(codec_.get(), &source.codec());
  // With more, a failure is reported some packets late, and could not be tied to its frame.
  codec_->thread_count = 1;
  codec_->max_pixels = kMaxFramePixels;
  // H.264 flags its damaged frames anyway, and would fail on the sound ones after an open key frame.
  codec_->err_recognition |= AV_EF_CRCCHECK | (codec_->codec_id != AV_CODEC_ID_H264 ? AV_EF_EXPLODE : 0);
  if (status >= 0) status = avcodec_open2(codec_.get(), decoder, nullptr);
  if (status < 0)
    throw damaged_file_error(survey.file.path(), "FFmpeg cannot decode it (" + ffmpeg_message(status) + ")");
}

const AVFrame* StretchDecoder::decode(std::int32_t frame) {
  wanted_ = frame;
  outputs_.erase(outputs_.begin(), outputs_.lower_bound(frame));
  while (!is_drained_ && !is_settled(frame)) send_next();
  const auto output = outputs_.find(frame);
  if (output == outputs_.end()) return nullptr;
  const auto later_key = key_of_frame_.upper_bound(frame);
  const std::int32_t key = later_key == key_of_frame_.begin() ? first_ : std::prev(later_key)->second;
  const auto damage = damaged_packets_.lower_bound(std::min(key, output->second.reach));
  return damage != damaged_packets_.end() && *damage <= output->second.reach ? nullptr
                                                                             : output->second.picture.get();
}

bool StretchDecoder::is_settled(std::int32_t frame) const {
  std::int32_t packet = survey_.packet_of_frame[frame];
  if (survey_.counts_outputs) {
    const auto output = outputs_.find(frame);
    if (output == outputs_.end()) return place_ > packet;
    packet = output->second.reach;
  }
  return next_ > packet && (awaited_packets_.empty() || *awaited_packets_.begin() > packet);
}

/// The decoder is handed the ordinal as the packet's time, and gives it back with the frame.
void StretchDecoder::send_next() {
  AVPacket* const packet = next_ < end_ ? source_.at(next_) : nullptr;
  is_drained_ = packet == nullptr;
  if (packet != nullptr) {
    packet->pts = next_;
    packet->dts = AV_NOPTS_VALUE;
    // An unshown frame must come out too, since it may be damaged or end the damage.
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
    awaited_packets_.erase(awaited_packets_.begin(), awaited_packets_.lower_bound(next_ - kLongestWait));
    awaited_packets_.insert(next_);
    if (survey_.precedes_loss[next_]) damaged_packets_.insert(next_);
    ++next_;
  }
  const std::uint64_t errors_before = logged_errors;
  bool has_failed = avcodec_send_packet(codec_.get(), packet) < 0;
  for (int status = 0; status == 0;) {
    FfmpegOwner<AVFrame, av_frame_free> picture(allocated(av_frame_alloc()));
    status = avcodec_receive_frame(codec_.get(), picture.get());
    if (status == 0) take(std::move(picture));
    has_failed |= status < 0 && status != AVERROR(EAGAIN) && status != AVERROR_EOF;
  }
  // FFV1 fills a slice whose checksum is wrong from the last frame, and says so only in the log.
  has_failed |= codec_->codec_id == AV_CODEC_ID_FFV1 && logged_errors != errors_before;
  if (!has_failed || is_drained_) return;
  awaited_packets_.erase(next_ - 1);
  note_damage(next_ - 1);
}

void StretchDecoder::take(FfmpegOwner<AVFrame, av_frame_free> picture) {
  const bool is_known = picture->pts >= first_ && picture->pts < next_;
  const std::int32_t packet = is_known ? static_cast<std::int32_t>(picture->pts) : next_ - 1;
  if (packet < first_) return;
  awaited_packets_.erase(packet);
  // A decoder that does not know calls every frame a key.
  const bool is_key = picture->key_frame != 0 && survey_.is_key[packet];
  std::int32_t frame = survey_.frame_of_packet[packet];
  if (survey_.counts_outputs) {
    // All that is not awaited is shown before a key frame, which puts the count right after a loss.
    if (is_key)
      place_ = next_ - 1 -
               static_cast<std::int32_t>(
                   std::distance(awaited_packets_.upper_bound(packet), awaited_packets_.end()));
    frame = place_ < survey_.packets() ? survey_.frame_of_packet[place_++] : VideoSurvey::kNone;
  }
  if (is_key) key_of_frame_[frame] = packet;
  const bool is_damaged = picture->decode_error_flags != 0 || (picture->flags & AV_FRAME_FLAG_CORRUPT) != 0;
  // A count is wrong if any packet that was due before this frame came out is lost.
  if (frame >= wanted_) outputs_[frame] = {std::move(picture), survey_.counts_outputs ? next_ - 1 : packet};
  if (is_damaged) note_damage(packet);
}

void StretchDecoder::note_damage(std::int32_t packet) {
  const std::int32_t frame = survey_.frame_of_packet[packet];
  // Frames that are shown before the first key need an earlier one, and no later frame needs them.
  if (frame != VideoSurvey::kNone && frame < survey_.frame_of_packet[first_]) {
    outputs_.erase(frame);
  } else {
    damaged_packets_.insert(packet);
  }
}

}  // namespace tracta::picture
