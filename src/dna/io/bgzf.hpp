// BGZF, the gzip of BAM files: a series of members, each of which gives its own size.
// It is section 4.1 of the SAM specification.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"
#include "dna/io/text_buffer.hpp"

namespace tracta::dna {

/// What a block takes. It then still fits its 64 KiB where deflate can only store it.
inline constexpr std::size_t kBgzfPlainBytes = (1 << 16) - 256;

/// The empty block that ends a file.
std::string_view bgzf_end();

class BgzfPacker {
 public:
  /// Appends whole blocks to `packed`, so what several packers made can be laid end to end.
  void pack(std::string_view plain, TextBuffer& packed);

 private:
  std::vector<std::uint8_t> workspace_;
};

/// Whether a file ends with a BGZF block that is not the empty one. A writer that is killed leaves whole
/// blocks, in which gzip's own checks find no fault.
bool is_unfinished_bgzf(const Path& path);

}  // namespace tracta::dna
