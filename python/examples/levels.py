"""levels.py IMAGE: the median grey level, and the share of each colour's pixels that are saturated."""

import sys

from tracta import image

grey = image.histogram(sys.argv[1])
print("median", grey.cumsum().searchsorted(grey.sum() / 2))

colours = image.histogram(sys.argv[1], channels="rgb")
print("saturated", colours[255] / colours.sum(axis=0))
