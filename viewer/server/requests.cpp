#include "viewer/server/requests.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tracta/error.hpp"

namespace tracta::viewer {
namespace {

std::string json_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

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

const nlohmann::json& member(const nlohmann::json& object, const char* name) {
  static const nlohmann::json missing;
  const auto found = object.find(name);
  return found == object.end() ? missing : *found;
}

const std::string& text_member(const nlohmann::json& object, const char* name) {
  const nlohmann::json& value = member(object, name);
  if (!value.is_string()) throw UsageError(fmt::format("{} is missing, or is not text.", name));
  return value.get_ref<const std::string&>();
}

std::uint32_t whole_member(const nlohmann::json& object, const char* name, double low, double high) {
  const double number = checked_number(member(object, name), name, low, high);
  if (number != std::floor(number)) throw UsageError(fmt::format("{} takes a whole number.", name));
  return static_cast<std::uint32_t>(number);
}

double checked_number(const nlohmann::json& value, const char* name, double low, double high) {
  const double number = value.is_number() ? value.get<double>() : NAN;
  if (number >= low && number <= high) return number;
  throw UsageError(fmt::format("{} takes a number from {} to {}.", name, low, high));
}

Reply json_reply(const nlohmann::json& json) { return reply_with("application/json", {json_text(json)}); }

std::string message_head(const nlohmann::json& json) {
  std::string text = json_text(json);
  text.resize((text.size() + 3) / 4 * 4, ' ');
  return std::string(memory_of(std::array{static_cast<std::uint32_t>(text.size())})) + text;
}

}  // namespace tracta::viewer
