// What `tracta info` tells of a file.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "app/cli/session.hpp"

namespace tracta::app {

/// Each row goes both into the JSON summary and into the lines that people read.
class InfoTable {
 public:
  explicit InfoTable(Session& session) : session_(session) {}

  void add(const std::string& key, Json value, std::string_view label, std::string_view shown) {
    session_.summary()[key] = std::move(value);
    text_ += fmt::format("{:<14}{}\n", fmt::format("{}:", label), shown);
  }
  const std::string& text() const { return text_; }

 private:
  Session& session_;
  std::string text_;
};

/// A row of the table of files that `info` knows.
struct FileKind {
  /// As a message lists it, such as "a video".
  std::string_view name;
  bool (*holds)(const Path& path);
  void (*describe)(Session& session, InfoTable& info, const Path& path);
};

}  // namespace tracta::app
