"""Block DCT, L1 matching, the baselines and the Recognizer."""

from typing import TYPE_CHECKING

from facerec.registry import Registry

if TYPE_CHECKING:
    from facerec.recognition.base import Matcher

RECOGNIZERS: "Registry[type[Matcher]]" = Registry(
    "recognizer",
    {
        "dct": "facerec.recognition.dct:BlockDCT",
        "eigenfaces": "facerec.recognition.eigenfaces:Eigenfaces",
        "fisherfaces": "facerec.recognition.fisherfaces:Fisherfaces",
        "lbph": "facerec.recognition.lbph:LocalBinaryPatterns",
        "resnet": "facerec.recognition.resnet:ResNet",
        "robust": "facerec.recognition.robust:Robust",
    },
)

ALIGNMENTS = ("fixed", "search", "exhaustive", "detected")
UNFILLED = ("none", "ignore")
"""The values of the deocclusion factor that are not deoccluders."""
MASKS = ("given", "auto")
