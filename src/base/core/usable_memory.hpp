#pragma once

#include <cstdint>
#include <filesystem>

namespace tracta {

/// The machine's memory, or less where a control group limits the process, as containers and Slurm do.
/// `root` holds `proc` and `sys`.
std::uint64_t usable_memory_bytes(const std::filesystem::path& root = "/");

}  // namespace tracta
