#include "viewer/server/requests.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tracta/error.hpp"

namespace tracta::viewer {

std::string query_value(const Request& request, std::string_view name) {
  const auto found = request.query.find(name);
  if (found == request.query.end()) throw UsageError(fmt::format("the address lacks '{}'.", name));
  return found->second;
}

nlohmann::json read_json(const Request& request) {
  std::string text;
  request.read_body([&](std::string_view piece) { text += piece; });
  nlohmann::json parsed = nlohmann::json::parse(text, nullptr, false);
  if (!parsed.is_object()) throw UsageError("the body is not a JSON object.");
  return parsed;
}

}  // namespace tracta::viewer
