#include "viewer/server/page.hpp"

namespace tracta::viewer {
namespace {

struct PageFile {
  std::string_view path;
  std::string_view text;
};

constexpr PageFile kPageFiles[] = {
#include "page_files.inc"
};

std::string_view media_type(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  return path.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
}

}  // namespace

Routes page_routes(std::string_view folder) {
  Routes routes;
  for (const PageFile& file : kPageFiles) {
    const std::string_view parent = file.path.substr(0, file.path.find('/'));
    if (parent != folder && parent != "common") continue;
    const std::string path(file.path.ends_with("/index.html") ? "" : file.path);
    routes[path] = {[&file](const Request&) { return Reply{media_type(file.path), {file.text}}; }};
  }
  routes["alive"] = {[](const Request&) { return Reply{}; }};
  return routes;
}

}  // namespace tracta::viewer
