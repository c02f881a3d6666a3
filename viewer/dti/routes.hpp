// What the page of `dti view` may ask. The routes are private to the page, and change with it.
#pragma once

#include "viewer/dti/scene.hpp"
#include "viewer/dti/source.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {

/// The page and all that it asks for. The scene must outlive the routes.
Routes dti_routes(const Scene& scene, const SceneSource& source, const Execution& execution);

}  // namespace tracta::viewer
