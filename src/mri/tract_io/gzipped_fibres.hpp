#pragma once

#include <functional>
#include <memory>

#include "base/io/byte_source.hpp"
#include "mri/tract_io/fibre_file.hpp"

namespace tracta::mri {

/// The file's bytes, unpacked where its name ends in .gz.
std::unique_ptr<ByteSource> open_unpacking(const Path& path);

using OpenCopy = std::function<std::unique_ptr<FibreReader>(const Path& copy, const Execution& execution)>;

/// For formats whose readers seek. It unpacks the file into a nameless one in the temporary folder, and reads
/// that with `open`. Errors and warnings name `path`.
std::unique_ptr<FibreReader> open_unpacked_copy(const Path& path, const Execution& execution,
                                                const OpenCopy& open);

}  // namespace tracta::mri
