// MJPEG in AVI and OpenDML. Every chunk of the video stream is a time slot, an empty one too.
//
// The frame counts in the headers are never trusted. An index is followed as far as it is sound, since it
// keeps the frames' numbers where chunks are damaged, and the chunks after its last entry are then walked.
// Where the index is in doubt all the chunks are walked, and they decide if they are whole.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/positioned_file.hpp"
#include "picture/video/frame_store.hpp"

namespace tracta::picture {
namespace {

constexpr std::uint64_t kChunkHeaderBytes = 8;
/// With the list's type.
constexpr std::uint64_t kListHeaderBytes = 12;
constexpr std::size_t kAviBlockBytes = std::size_t{64} << 10;
/// What a writer that cannot go back leaves as a size.
constexpr std::uint32_t kUnknownChunkSize = 0xFFFF'FFFF;

/// 0 where the bytes end first.
template <class Number = std::uint32_t>
Number avi_field(std::string_view bytes, std::size_t offset) {
  return offset + sizeof(Number) <= bytes.size() ? load_number<Number>(&bytes[offset]) : 0;
}

struct AviChunk {
  AviChunk(const PositionedFile& file, std::uint64_t offset) : start(offset) {
    file.read_into(offset, header);
    size = load_number<std::uint32_t>(&header[4]);
  }

  std::string_view id() const { return {header.data(), 4}; }
  bool is_list() const { return id() == "LIST" || id() == "RIFF"; }
  bool is_list(std::string_view type) const { return is_list() && std::string_view(&header[8], 4) == type; }
  std::uint64_t data() const { return start + kChunkHeaderBytes; }
  std::uint64_t end() const { return data() + size + size % 2; }

  std::uint64_t start;
  std::uint32_t size = 0;
  std::array<char, kListHeaderBytes> header{};
};

/// Such as 00dc, 01wb or ix00.
bool is_stream_chunk_id(std::string_view id) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  if (id.starts_with("ix")) return is_digit(id[2]) && is_digit(id[3]);
  return id == "7Fxx" || (is_digit(id[0]) && is_digit(id[1]) && is_small(id[2]) && is_small(id[3]));
}

/// What the headers say of the first video stream.
struct AviHeader {
  explicit AviHeader(const PositionedFile& file) {
    std::uint64_t at = kListHeaderBytes;
    // Enough for a hundred streams, and a bound on the time that a file of zeros takes.
    for (int chunks = 0; chunks < 10'000 && at < file.size() && movie_start == 0; ++chunks) {
      const AviChunk chunk(file, at);
      at = chunk.is_list("hdrl") || chunk.is_list("strl") ? at + kListHeaderBytes : chunk.end();
      if (chunk.is_list("movi")) movie_start = chunk.data(), movie_end = chunk.end();
      take(file, chunk);
    }
  }

  bool is_mjpeg() const {
    constexpr std::array kNames{"mjpg", "jpeg", "ijpg", "dmb1", "jpgl", "avrn"};
    return movie_start != 0 && std::ranges::count(kNames, lower_case(codec)) > 0;
  }
  bool is_frame(std::string_view id) const {
    return id.starts_with(stream) && (id.ends_with("dc") || id.ends_with("db"));
  }

  /// Two digits.
  std::string stream;
  std::string codec;
  /// A frame lasts `ticks` / `ticks_a_second`.
  double ticks = 0;
  double ticks_a_second = 0;
  std::uint32_t claimed_frames = 0;
  /// The place of the word "movi", from which the old index counts.
  std::uint64_t movie_start = 0;
  std::uint64_t movie_end = 0;
  std::optional<AviChunk> super_index;

 private:
  void take(const PositionedFile& file, const AviChunk& chunk) {
    const auto fields = [&] { return file.read(chunk.data(), std::min(chunk.size, 64U)); };
    if (chunk.id() == "avih") {
      ticks = avi_field(fields(), 0);
      ticks_a_second = 1e6;
    } else if (chunk.id() == "strh") {
      const std::string bytes = fields();
      in_video_ = stream.empty() && bytes.starts_with("vids");
      if (in_video_) take_stream(bytes);
      ++streams_;
    } else if (chunk.id() == "strf" && in_video_ && fields().size() >= 20) {
      codec = fields().substr(16, 4);
    } else if (chunk.id() == "indx" && in_video_) {
      super_index = chunk;
    }
  }

  void take_stream(std::string_view bytes) {
    stream = fmt::format("{:02}", streams_);
    claimed_frames = avi_field(bytes, 32);
    if (avi_field(bytes, 20) == 0 || avi_field(bytes, 24) == 0) return;
    ticks = avi_field(bytes, 20);
    ticks_a_second = avi_field(bytes, 24);
  }

  int streams_ = 0;
  bool in_video_ = false;
};

/// Where a frame's bytes are. Packed, since this is all the memory that a frame costs.
struct [[gnu::packed]] AviSlot {
  /// Of a frame whose chunk is lost.
  static constexpr std::uint32_t kLost = 0xFFFF'FFFF;

  std::uint64_t start = 0;
  std::uint32_t size = 0;
};

/// Lists the frames' slots.
class AviSurvey {
 public:
  AviSurvey(const PositionedFile& file, const AviHeader& header, const Execution& execution)
      : file_(file), header_(header), execution_(execution) {}

  std::deque<AviSlot> run() {
    if (header_.super_index) follow_super_index(*header_.super_index);
    if (slots_.empty()) follow_old_index();
    const bool has_index = !slots_.empty();
    // An index may list empty slots that have no chunk, so the walk must not count those again.
    std::size_t listed_empty = 0;
    while (listed_empty < slots_.size() && slots_[slots_.size() - 1 - listed_empty].size == 0) ++listed_empty;
    walk_chunks(listed_empty);
    if (has_index && (is_index_broken_ || slots_.size() != header_.claimed_frames)) {
      AviSurvey walk(file_, header_, execution_);
      const bool is_whole = walk.walk_chunks(0);
      if (!walk.first_damage_ && (walk.slots_.size() == header_.claimed_frames ||
                                  (is_whole && outweighs_index(walk.slots_.size())))) {
        walk.warn_of_loss();
        return std::move(walk.slots_);
      }
    }
    if (!slots_.empty()) warn_of_loss();
    return std::move(slots_);
  }

 private:
  /// A sound index may list more slots than there are chunks.
  bool outweighs_index(std::size_t chunks) const {
    return chunks >= slots_.size() || (is_index_broken_ && slots_.size() != header_.claimed_frames);
  }

  void add(AviSlot slot) {
    if (slots_.size() == kMaxVideoFrames) throw too_many_frames_error(file_.path());
    throw_if_cancelled(execution_);
    slots_.push_back(slot);
    if (slot.size != 0 && slot.size != AviSlot::kLost) last_stored_ = slot;
  }

  /// False where the entry cannot be right. A recorder may repeat a frame by listing its chunk again.
  bool add_listed(std::uint64_t start, std::uint32_t size) {
    const bool repeats = start == last_stored_.start && size == last_stored_.size;
    if (size != 0 && !repeats &&
        (start < resume_place() + kChunkHeaderBytes || start > file_.size() || size > file_.size() - start))
      return false;
    add({start, size});
    return true;
  }

  /// The end of the last frame that has bytes.
  std::uint64_t resume_place() const {
    return last_stored_.size == 0 ? header_.movie_start + 4
                                  : last_stored_.start + last_stored_.size + last_stored_.size % 2;
  }

  /// Gives each entry of a table to `take`, until that returns false. Returns whether it got to the end.
  template <class Take>
  bool for_each_entry(std::uint64_t start, std::uint64_t entries, std::size_t entry_bytes, Take take) const {
    for (std::uint64_t done = 0; done < entries;) {
      const std::string block =
          file_.read(start + done * entry_bytes, std::min(entries - done, kAviBlockBytes / 16) * entry_bytes);
      if (block.size() < entry_bytes) return false;
      for (std::string_view rest = block; rest.size() >= entry_bytes;
           rest.remove_prefix(entry_bytes), ++done) {
        if (!take(rest)) return false;
      }
    }
    return true;
  }

  void follow_super_index(const AviChunk& index) {
    constexpr std::size_t kFieldBytes = 24;
    constexpr std::uint32_t kNotKeyFrame = 0x8000'0000;
    std::uint64_t previous_end = 0;
    const auto follow_part = [&](std::string_view entry) {
      const auto place = avi_field<std::uint64_t>(entry, 0);
      if (place < previous_end || place > file_.size()) return false;
      const AviChunk part(file_, place);
      previous_end = part.end();
      const std::string fields = file_.read(part.data(), kFieldBytes);
      const std::size_t entry_bytes = 4 * std::size_t{avi_field<std::uint16_t>(fields, 0)};
      const std::uint32_t entries = avi_field(fields, 4);
      if (fields.size() < kFieldBytes || !header_.is_frame(std::string_view(fields).substr(8, 4)) ||
          (entry_bytes != 8 && entry_bytes != 12) || kFieldBytes + entries * entry_bytes > part.size)
        return false;
      const auto base = avi_field<std::uint64_t>(fields, 12);
      return for_each_entry(part.data() + kFieldBytes, entries, entry_bytes, [&](std::string_view frame) {
        // An entry of zeros is damage, not an empty slot.
        return avi_field<std::uint64_t>(frame, 0) != 0 &&
               add_listed(base + avi_field(frame, 0), avi_field(frame, 4) & ~kNotKeyFrame);
      });
    };
    is_index_broken_ = !for_each_entry(index.data() + kFieldBytes, avi_field(file_.read(index.data(), 8), 4),
                                       16, follow_part);
  }

  void follow_old_index() {
    AviChunk index(file_, header_.movie_end);
    if (index.id() == "JUNK" || index.id() == "LIST") index = AviChunk(file_, index.end());
    if (index.id() != "idx1") return;
    const std::optional<std::uint64_t> base = old_index_base(index);
    if (!base) return;
    is_index_broken_ = !for_each_entry(index.data(), index.size / 16, 16, [&](std::string_view entry) {
      const std::string_view id = entry.substr(0, 4);
      if (!header_.is_frame(id)) return id == "rec " || is_stream_chunk_id(id);
      return add_listed(*base + avi_field(entry, 8) + kChunkHeaderBytes, avi_field(entry, 12));
    });
  }

  /// Writers count from the word "movi" or from the file's start. The first chunks show which.
  std::optional<std::uint64_t> old_index_base(const AviChunk& index) const {
    std::optional<std::uint64_t> found;
    for_each_entry(index.data(), std::min(index.size / 16, 1000U), 16, [&](std::string_view entry) {
      for (const std::uint64_t base : {std::uint64_t{0}, header_.movie_start}) {
        const AviChunk chunk(file_, base + avi_field(entry, 8));
        if (chunk.size > 0 && chunk.size == avi_field(entry, 12) && chunk.id() == entry.substr(0, 4))
          found = base;
      }
      return !found;
    });
    return found;
  }

  /// Returns whether the chunks reach the end of the file.
  bool walk_chunks(std::size_t listed_empty) {
    const AviChunk first(file_, 0);
    is_cut_ = is_cut(first);
    for (std::uint64_t at = resume_place(); at < file_.size();) {
      throw_if_cancelled(execution_);
      const AviChunk chunk(file_, at);
      const bool is_whole = chunk.data() + chunk.size <= file_.size();
      if (chunk.is_list("AVIX") || chunk.is_list("movi") || chunk.is_list("rec ")) {
        is_cut_ |= is_cut(chunk);
        at += kListHeaderBytes;
      } else if (is_whole && header_.is_frame(chunk.id())) {
        if (chunk.size > 0) listed_empty = 0;
        if (listed_empty == 0) add({chunk.data(), std::min(chunk.size, AviSlot::kLost - 1)});
        listed_empty -= std::min<std::size_t>(listed_empty, 1);
        at = chunk.end();
      } else if (is_whole && (is_stream_chunk_id(chunk.id()) || chunk.id() == "JUNK" ||
                              chunk.id() == "idx1" || chunk.id() == "LIST")) {
        at = chunk.end();
      } else {
        const std::optional<std::uint64_t> next =
            find_frame_chunk(std::max(searched_to_, std::uint64_t{last_stored_.start}));
        is_cut_ |= !next && header_.is_frame(chunk.id());
        if (!next) return false;
        bridge_damage(*next);
        at = *next;
      }
    }
    return true;
  }

  bool is_cut(const AviChunk& list) const {
    return list.size != kUnknownChunkSize && list.data() + list.size > file_.size();
  }

  /// The first chunk from `from` on that starts a JPEG frame.
  std::optional<std::uint64_t> find_frame_chunk(std::uint64_t from) {
    constexpr std::string_view kJpegStart = "\xFF\xD8\xFF";
    constexpr std::size_t kOverlap = kChunkHeaderBytes + kJpegStart.size() - 1;
    for (std::uint64_t start = std::max(from, header_.movie_start); start < file_.size();
         start += kAviBlockBytes) {
      throw_if_cancelled(execution_);
      const std::string block = file_.read(start, kAviBlockBytes + kOverlap);
      for (std::size_t at = block.find(kJpegStart, kChunkHeaderBytes); at != std::string::npos;
           at = block.find(kJpegStart, at + 1)) {
        const std::string_view header =
            std::string_view(block).substr(at - kChunkHeaderBytes, kChunkHeaderBytes);
        if (!header_.is_frame(header.substr(0, 4)) || start + at + avi_field(header, 4) > file_.size())
          continue;
        searched_to_ = start + at;
        return searched_to_ - kChunkHeaderBytes;
      }
    }
    return std::nullopt;
  }

  /// Nothing says how many frames a damaged stretch held, so it is judged by the sizes of those around it.
  void bridge_damage(std::uint64_t next_chunk) {
    const bool follows_frame = last_stored_.size > 0;
    const std::uint64_t start = follows_frame ? last_stored_.start - kChunkHeaderBytes : resume_place();
    // The frame before the damage may have a wrong size, and so the one before that is the measure.
    const std::uint32_t size_after = AviChunk(file_, next_chunk).size;
    const std::uint32_t size_before = slots_.size() >= 2 ? slots_[slots_.size() - 2].size : 0;
    const double usual = kChunkHeaderBytes + (size_before == 0 || size_before == AviSlot::kLost
                                                  ? size_after
                                                  : (0.5 * size_before + 0.5 * size_after));
    const auto lost = std::lround(static_cast<double>(next_chunk - start) / usual) - (follows_frame ? 1 : 0);
    if (!first_damage_) first_damage_ = slots_.size();
    for (long frame = 0; frame < lost; ++frame) add({0, AviSlot::kLost});
  }

  void warn_of_loss() const {
    if (first_damage_ && slots_.size() != header_.claimed_frames) {
      warn(execution_,
           fmt::format("{}: it is damaged near frame {}, where no index says how many frames were lost. "
                       "That number is estimated, so later frames and times may be shifted.",
                       file_.path().string(), *first_damage_));
    }
    const bool is_finished = AviChunk(file_, 0).size != kUnknownChunkSize;
    if (is_cut_ || (is_finished && !first_damage_ && header_.claimed_frames > slots_.size()))
      warn(execution_, cut_short_warning(file_.path(), slots_.size()));
  }

  const PositionedFile& file_;
  const AviHeader& header_;
  const Execution& execution_;
  std::deque<AviSlot> slots_;
  AviSlot last_stored_;
  std::uint64_t searched_to_ = 0;
  std::optional<std::size_t> first_damage_;
  bool is_index_broken_ = false;
  bool is_cut_ = false;
};

class AviStore final : public IndexedFrameStore {
 public:
  AviStore(const Path& path, const Execution& execution) : file_(path), header_(file_) {
    if (header_.is_mjpeg()) slots_ = AviSurvey(file_, header_, execution).run();
  }

  bool is_mjpeg() const { return header_.is_mjpeg(); }

  std::uint64_t frames() const override { return slots_.size(); }
  std::optional<double> time(std::uint64_t frame) const override {
    if (header_.ticks == 0) return std::nullopt;
    return static_cast<double>(frame) * header_.ticks / header_.ticks_a_second;
  }
  std::string format() const override { return "MJPEG in AVI"; }

  void read(Packet& packet) const override {
    const AviSlot slot = slots_[packet.frame];
    packet.bytes.resize(slot.size <= kMaxPacketBytes ? slot.size : 0);
    const bool is_whole = file_.read_into(slot.start, packet.bytes) == slot.size;
    packet.content = slot.size == 0 ? Packet::Content::dropped
                     : is_whole     ? Packet::Content::picture
                                    : Packet::Content::damaged;
  }

 private:
  PositionedFile file_;
  AviHeader header_;
  std::deque<AviSlot> slots_;
};

}  // namespace

std::shared_ptr<const FrameStore> open_mjpeg_avi(const Path& path, const Execution& execution) {
  const AviChunk first(PositionedFile(path), 0);
  if (!first.is_list("AVI ")) return nullptr;
  const auto store = std::make_shared<AviStore>(path, execution);
  return store->is_mjpeg() ? store : nullptr;
}

}  // namespace tracta::picture
