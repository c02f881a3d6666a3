// Fibres as a file for the browser to save, and the name that a command would give it.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "mri/tract_io/fibre_file.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {

/// Of a file that goes through the browser, either way.
inline constexpr std::uint64_t kMaxTransferBytes = std::uint64_t{2} << 30;

/// Our own spelling of it, so that no text of a request is ever part of a path.
std::string known_format(std::string_view name);

/// The name that a command gives its output. It needs no quoting, and cannot pass for an option.
const std::string& output_stem(const nlohmann::json& asked);

/// In the request's `format`. `fill` writes the fibres, and does not finish the file.
Reply fibre_download(const nlohmann::json& asked, const mri::FibreHeader& header, const Execution& execution,
                     const std::function<void(mri::FibreWriter&)>& fill);

}  // namespace tracta::viewer
