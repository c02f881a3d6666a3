// The parts of a request and of a reply. A part of a request that is missing or ill-formed throws UsageError.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>

#include "viewer/server/server.hpp"

namespace tracta::viewer {

std::string query_value(const Request& request, std::string_view name);

/// The body, which must be an object.
nlohmann::json read_json(const Request& request);

/// Null where there is none.
const nlohmann::json& member(const nlohmann::json& object, const char* name);
const std::string& text_member(const nlohmann::json& object, const char* name);
std::uint32_t whole_member(const nlohmann::json& object, const char* name, double low, double high);
double checked_number(const nlohmann::json& value, const char* name, double low, double high);

Reply json_reply(const nlohmann::json& json);

/// What a binary reply starts with: a uint32 n, then n bytes of JSON, padded to a multiple of four.
std::string message_head(const nlohmann::json& json);

template <class Values>
std::string_view memory_of(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()};
}

}  // namespace tracta::viewer
