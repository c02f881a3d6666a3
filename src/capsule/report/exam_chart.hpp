#pragma once

#include "base/plot/canvas.hpp"
#include "capsule/io/exam.hpp"

namespace tracta::capsule {

/// The colour bar, the frames' zones, the sections and the scores, over one axis of time or else of frames.
plot::Canvas draw_exam_chart(const Exam& exam, const Segments& segments);

}  // namespace tracta::capsule
