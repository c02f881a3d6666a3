#include "dna/index/index_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/core/arithmetic.hpp"
#include "base/core/failure.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"

namespace tracta::dna {
namespace {

/// A file of up to this size is checked whole when it is opened, in a few milliseconds.
constexpr u64 kCheckedAtOnce = u64{32} << 20;
constexpr u64 kMaxReferenceBases = u64{1} << 62;

}  // namespace

DnaIndexInfo info_of(const IndexHeader& header, u64 bases) {
  return {.kind = header.is_fm() ? DnaIndexKind::fm : DnaIndexKind::suffix_array,
          .format_version = header.version,
          .contigs = header.contigs,
          .bases = bases,
          .unknown_bases = bases - header.text_bases,
          .parts = header.parts(),
          .bytes = header.file_bytes};
}

IndexFile::IndexFile(std::shared_ptr<const std::byte> bytes, u64 size, std::string name)
    : bytes_(std::move(bytes)), name_(std::move(name)) {
  const IndexHeader header = read_header(size);
  if (reinterpret_cast<std::uintptr_t>(bytes_.get()) % alignof(u64) != 0)
    throw UsageError("The bytes of an index must be aligned to 8.");
  const Layout layout = layout_of(header);
  if (layout.file_bytes != size) throw damage("the sizes in its header do not add up");
  checksums_ = layout.checksums;
  is_checked_ = std::vector<std::atomic<bool>>((size - checksums_) / sizeof(u32));
  need(bytes_.get(), size <= kCheckedAtOnce ? checksums_ : layout.text);

  text_ = at<u64>(layout.text);
  for (const PartLayout& part : layout.parts) {
    parts_.push_back({part.shape, at<u32>(part.table), at<u32>(part.rows), at<RankBlock>(part.rows),
                      at<u32>(part.samples)});
    parts_.back().shape.first_base_row = need(parts_.back().table + part.table_slots());
  }
  read_contigs(header, layout);
  runs_ = {at<Run>(layout.runs), header.runs};
  check_runs();
}

IndexHeader IndexFile::read_header(u64 size) const {
  IndexHeader header;
  if (size < kIndexMagic.size() || !std::equal(kIndexMagic.begin(), kIndexMagic.end(), at<char>(0)))
    throw file_error(name_, "it is not a DNA index", "Make one with `tracta dna index`");
  if (size < sizeof header) throw damage("it is cut short within its header");
  std::memcpy(&header, bytes_.get(), sizeof header);
  if (header.version > kFormatVersion) {
    throw file_error(
        name_,
        fmt::format("the index has format version {}, which is newer than this Tracta reads ({})",
                    header.version, kFormatVersion),
        "Update Tracta, or build the index again");
  }
  if (header.version == 0 || !is_plausible(header)) throw damage("its header holds impossible numbers");
  if (header.file_bytes != size) {
    throw damage(fmt::format("it is {}, with {} bytes in place of {}",
                             size < header.file_bytes ? "cut short" : "too long", size, header.file_bytes));
  }
  return header;
}

void IndexFile::read_contigs(const IndexHeader& header, const Layout& layout) {
  contigs_.reserve(header.contigs);
  u64 name_start = 0;
  u64 bases = 0;
  for (const ContigRecord& record : std::span(at<ContigRecord>(layout.contigs), header.contigs)) {
    if (record.name_end < name_start || record.name_end > header.name_bytes ||
        record.length > kMaxReferenceBases - bases) {
      throw damage(fmt::format("contig {} has an impossible name or length", contigs_.size() + 1));
    }
    contigs_.push_back({{at<char>(layout.names + name_start), record.name_end - name_start}, record.length});
    name_start = record.name_end;
    bases += record.length;
  }
  info_ = info_of(header, bases);
}

void IndexFile::check_runs() const {
  // The contig and position at which the run before has ended.
  std::pair<u64, u64> reached{0, 0};
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    const Run& run = runs_[index];
    const u64 length = run_end(index) - run.text_start;
    if ((index == 0 && run.text_start != 0) || run_end(index) <= run.text_start ||
        run.contig >= contigs_.size() || std::pair(run.contig, run.position) < reached ||
        length > contigs_[run.contig].length || run.position > contigs_[run.contig].length - length) {
      throw damage("its stretches without N do not fit its contigs");
    }
    reached = {run.contig, run.position + length};
  }
}

Error IndexFile::damage(std::string_view cause) const {
  return file_error(name_, fmt::format("the index is damaged: {}", cause), "Copy or build it again");
}

void IndexFile::check_block(u64 block) const {
  const u64 first = block * kCheckedBytes;
  const u64 end = std::min(first + kCheckedBytes, checksums_);
  if (checksum({bytes_.get() + first, end - first}) != at<u32>(checksums_)[block])
    throw damage(fmt::format("bytes {} to {} do not fit their checksum", first, end - 1));
  is_checked_[block].store(true, std::memory_order_relaxed);
}

void IndexFile::verify(const Execution& execution) const {
  constexpr u64 kStepBytes = 256 * kCheckedBytes;
  Progress progress(execution, "Checking the index", checksums_);
  const u64 steps = divided_upwards(checksums_, kStepBytes);
  parallel_for(thread_count(execution), steps, [&](std::size_t step, unsigned) {
    const u64 bytes = std::min(kStepBytes, checksums_ - step * kStepBytes);
    need(bytes_.get() + step * kStepBytes, bytes);
    progress.advance(bytes);
  });
}

void IndexFile::read_bases(u32 contig, u64 position, std::span<char> letters) const {
  if (contig >= contigs_.size() || position > contigs_[contig].length ||
      letters.size() > contigs_[contig].length - position) {
    throw UsageError("The bases that are asked for lie outside the contig.");
  }
  std::ranges::fill(letters, 'N');
  const u64 end = position + letters.size();
  const auto after = std::ranges::partition_point(runs_, [&](const Run& run) {
    return run.contig < contig || (run.contig == contig && run.position < end);
  });
  for (auto index = static_cast<std::size_t>(after - runs_.begin()); index-- > 0;) {
    const Run& run = runs_[index];
    const u64 from = std::max(position, run.position);
    const u64 to = std::min(end, run.position + (run_end(index) - run.text_start));
    if (run.contig != contig || to <= from) return;
    const u64 start = run.text_start + (from - run.position);
    need_text(start, to - from);
    for (u64 done = 0; done < to - from; done += 32) {
      u64 word = kernels::window(text_, start + done);
      for (char& letter : letters.subspan(from - position + done, std::min<u64>(32, to - from - done))) {
        letter = "ACGT"[word >> 62];
        word <<= 2;
      }
    }
  }
}

}  // namespace tracta::dna
