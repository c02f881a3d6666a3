"""fibres.py DWI: from a scan to an FA map and the fibres that cross the midline."""

import sys

import nibabel as nib
import numpy as np
from nibabel.streamlines.tractogram import Tractogram
from tracta import dti

maps = dti.fit(sys.argv[1])
nib.save(nib.Nifti1Image(maps["fa"], maps.affine), "fa.nii.gz")

tracker = dti.Tracker(maps)
fibres = tracker.track(seed_mask=maps["fa"] > 0.4, include=["plane:x=0"], select=1000)
nib.streamlines.save(Tractogram(fibres, affine_to_rasmm=np.eye(4)), "midline.tck")
print(f"{len(fibres)} fibres; mean FA {maps['fa'][maps['mask']].mean():.2f}")
