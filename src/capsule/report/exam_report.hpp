#pragma once

#include <string>

#include "capsule/io/exam.hpp"

namespace tracta::capsule {

/// `video`, if there is one, gives the frames around the barriers.
std::string exam_report_html(const Exam& exam, const Segments& segments, const picture::Video* video);

}  // namespace tracta::capsule
