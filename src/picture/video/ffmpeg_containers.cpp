#include "picture/video/ffmpeg_containers.hpp"

#include <algorithm>
#include <utility>

#include "base/io/byte_order.hpp"

namespace tracta::picture {
namespace {

constexpr std::int64_t kRiffHeaderBytes = 8;

/// The size that the start of a Matroska file gives it, or else 0.
std::uint64_t claimed_matroska_bytes(std::string_view start) {
  // A Segment's size has 56 bits after a byte of 1, which are all set where it is not known.
  constexpr std::uint64_t kSizeBits = (std::uint64_t{1} << 56) - 1;
  const std::size_t segment = start.find("\x18\x53\x80\x67\x01");
  if (segment == std::string::npos || segment + 12 > start.size()) return 0;
  const std::uint64_t size = load_number<std::uint64_t>(&start[segment + 4], true) & kSizeBits;
  return size == kSizeBits ? 0 : segment + 12 + size;
}

/// The last page has a flag that says so, and a table of its parts' sizes.
bool ends_with_last_ogg_page(std::string_view end) {
  constexpr std::size_t kPageHeaderBytes = 27;
  const std::size_t start = end.rfind(std::string_view("OggS\0", 5));
  if (start == std::string::npos || start + kPageHeaderBytes > end.size()) return false;
  const std::string_view page = end.substr(start);
  const auto parts = static_cast<std::uint8_t>(page[kPageHeaderBytes - 1]);
  std::size_t bytes = kPageHeaderBytes + parts;
  for (const char part : page.substr(kPageHeaderBytes, parts)) bytes += static_cast<std::uint8_t>(part);
  return (page[5] & 4) != 0 && bytes <= page.size();
}

}  // namespace

bool is_cut_short(const PositionedFile& file, std::string_view container, std::uint64_t packets_end) {
  const auto last = [&](std::uint64_t bytes) {
    return file.read(file.size() - std::min(bytes, file.size()), bytes);
  };
  const std::string start = file.read(0, 128);
  if (container == "avi" && start.size() >= 8)
    return load_number<std::uint32_t>(&start[4]) + 8U > file.size();
  if (container.starts_with("matroska")) return claimed_matroska_bytes(start) > file.size();
  if (container == "ogg") return !ends_with_last_ogg_page(last(1 << 16));
  // FFmpeg stops at a GIF's first damaged block. A comment may follow the last frame.
  constexpr std::uint64_t kLongestComment = 1024;
  return container == "gif" && (last(1) != ";" || packets_end + kLongestComment < file.size());
}

AviSlots::AviSlots(const PositionedFile& file, const AVStream& stream) : file_(file), stream_(stream) {
  for (int entry = 0; entry < avformat_index_get_entries_count(&stream); ++entry)
    index_.push_back(*avformat_index_get_entry(const_cast<AVStream*>(&stream), entry));
  std::ranges::stable_sort(index_, {}, &AVIndexEntry::pos);
}

void AviSlots::correct(AVPacket& packet) {
  const std::int64_t chunk = packet.pos - kRiffHeaderBytes;
  const auto entry = std::ranges::lower_bound(index_, chunk, {}, &AVIndexEntry::pos);
  const bool is_listed = entry != index_.end() && entry->pos == chunk && entry->size == packet.size;
  packet.dts += lost_slots_;
  if (is_listed && entry->timestamp > packet.dts) {
    lost_slots_ += entry->timestamp - packet.dts;
    packet.dts = entry->timestamp;
    packets_after_loss.push_back(packets_);
  } else if (!is_listed && last_end_ > 0 && chunk >= 0 && !do_chunks_lead_to(chunk)) {
    packets_after_loss.push_back(packets_);
    if (!uncounted_loss) uncounted_loss = packet.dts;
  }
  // Without an index or a parser FFmpeg calls every packet a key, and after a loss it reads the wrong entry.
  const AVCodecDescriptor* const codec = avcodec_descriptor_get(stream_.codecpar->codec_id);
  if (av_stream_get_parser(&stream_) == nullptr && codec != nullptr &&
      (codec->props & AV_CODEC_PROP_INTRA_ONLY) == 0) {
    packet.flags &= ~AV_PKT_FLAG_KEY;
    if (is_listed && (entry->flags & AVINDEX_KEYFRAME) != 0) packet.flags |= AV_PKT_FLAG_KEY;
  }
  last_end_ = chunk < 0 ? 0 : packet.pos + packet.size + packet.size % 2;
  ++packets_;
}

std::uint64_t AviSlots::listed_slots() const {
  if (index_.empty()) return 0;
  const AVIndexEntry& last = index_.back();
  const auto end = static_cast<std::uint64_t>(last.pos) + kRiffHeaderBytes + last.size;
  return end > last_end_ && end <= file_.size() ? last.timestamp + 1 : 0;
}

bool AviSlots::lacks_claimed_slots(std::uint64_t slots) const {
  return std::cmp_greater(stream_.nb_frames, slots) && !do_chunks_lead_to(file_.size()) &&
         // A writer that cannot go back leaves the size unknown, and a count that means nothing.
         file_.read(4, 4) != "\xFF\xFF\xFF\xFF";
}

/// From the last packet's end, over sound, padding and indexes.
bool AviSlots::do_chunks_lead_to(std::uint64_t chunk) const {
  std::uint64_t at = last_end_;
  while (at < chunk) {
    const std::string header = file_.read(at, kRiffHeaderBytes);
    if (header.size() < kRiffHeaderBytes ||
        !std::ranges::all_of(header.substr(0, 4), [](char letter) { return letter >= ' ' && letter <= 'z'; }))
      return false;
    const std::uint64_t size = load_number<std::uint32_t>(&header[4]);
    at += kRiffHeaderBytes + (header.starts_with("LIST") || header.starts_with("RIFF") ? 4 : size + size % 2);
  }
  // Some writers leave out the byte that makes a chunk even.
  return at <= chunk + 1;
}

}  // namespace tracta::picture
