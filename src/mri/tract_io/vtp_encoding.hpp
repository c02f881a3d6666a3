// The layers around a binary array in VTK's XML files: base64, a size, and blocks packed by zlib.
#pragma once

#include <cstdint>
#include <memory>

#include "base/io/byte_source.hpp"

namespace tracta::mri {

struct VtpEncoding {
  bool base64 = false;
  bool compressed = false;
  bool big_endian = false;
  /// Whether sizes have 64 bits and not 32.
  bool wide_sizes = false;
};

/// The plain bytes of the array whose encoding begins at byte `offset` of the file.
std::unique_ptr<ByteSource> open_vtp_array(const Path& path, std::uint64_t offset,
                                           const VtpEncoding& encoding);

}  // namespace tracta::mri
