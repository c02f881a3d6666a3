// The parts of a request. Each function throws UsageError where its part is missing or ill-formed.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "viewer/server/server.hpp"

namespace tracta::viewer {

std::string query_value(const Request& request, std::string_view name);

/// The body, which must be an object.
nlohmann::json read_json(const Request& request);

}  // namespace tracta::viewer
