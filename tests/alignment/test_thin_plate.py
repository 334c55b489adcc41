import numpy as np
from scipy.interpolate import RBFInterpolator

from facerec.alignment.frame import Frame, apply
from facerec.alignment.thin_plate import ThinPlate, mean_shape

FRAME = Frame(50, 60, 21, 21)
SHAPE = np.array([(x, y) for x in (8, 25, 42) for y in (10, 30, 50)], float)
COORDINATES = np.dstack(np.indices((90, 80), np.float32)[::-1])
"""An image that holds each pixel's own (x, y), so that a warp of it tells where it sampled."""


def test_each_landmark_lands_on_its_place_in_the_shape():
    points = SHAPE + 12 + np.random.default_rng(0).normal(0, 2, SHAPE.shape)
    sampled = ThinPlate(SHAPE, FRAME).warp(COORDINATES, points)
    np.testing.assert_allclose(sampled[SHAPE[:, 1].astype(int), SHAPE[:, 0].astype(int)], points, atol=0.1)
    between = np.array([[15, 20], [33, 41]])
    np.testing.assert_allclose(sampled[between[:, 1], between[:, 0]], RBFInterpolator(SHAPE, points)(between), atol=0.1)


def test_landmarks_may_coincide():
    shape = np.vstack([SHAPE, SHAPE[4]])
    sampled = ThinPlate(shape, FRAME).warp(COORDINATES, shape + 10)
    np.testing.assert_allclose(sampled, COORDINATES[10:70, 10:60], atol=0.05)


def test_the_mean_shape_does_not_depend_on_where_the_faces_are():
    eyes = [np.array([[100.0, 80], [160, 95]]), np.array([[5.0, 9], [25, 4]])]
    shapes = [apply(FRAME.to_image(pair), SHAPE + shift) for pair, shift in zip(eyes, (2, -2), strict=True)]
    np.testing.assert_allclose(mean_shape(shapes, eyes, FRAME), SHAPE, atol=1e-9)
