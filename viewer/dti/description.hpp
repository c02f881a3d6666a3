// What the page is told of a scene as it loads. viewer/page/dti/scene.js reads both parts.
#pragma once

#include "viewer/dti/scene.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {

/// Its size, the matrix from the world to its voxels, and the corners of the box around it.
nlohmann::json describe_grid(const Grid& grid);

/// The geometry, the range of each map, each algorithm's defaults, and the first bundle's settings and seed
/// sphere, which a trial tracking puts where fibres are many and long.
nlohmann::json describe_scene(const Scene& scene, const Execution& execution);

/// Each map as float32, then each voxel's direction as three int8. The scene must outlive the reply.
Reply scene_volumes(const Scene& scene);

}  // namespace tracta::viewer
