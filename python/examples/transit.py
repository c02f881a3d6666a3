"""transit.py VIDEO MODEL: where each organ begins, and the transit times, at two frames a second."""

import sys

from tracta import capsule

classifier = capsule.Classifier(sys.argv[2])
scores, times = classifier.score_video(sys.argv[1], fps=2)
segments = capsule.barriers(scores, times)
print(segments["first_frame"], segments["transit_time_s"])
