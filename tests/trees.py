"""Folders laid out as AR, FRGC and Yale B are delivered, filled with the demo's AT&T faces.

Each builder returns the true eyes, {path: (2, 2) array}, of the images that it wrote. No two images are the same
picture. A rate measured on such a tree says nothing of the real database.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facerec.data.columns import EYE_COLUMNS
from facerec.data.layouts import default_root, image_reader, read_samples

AR_PAPER_SHOTS = (1, 8, 11, 14, 21, 24)
FRGC_TREES = ("BEE_DIST/FRGC2.0", "BEE_DIST/linux/FRGC/FRGC2.0")
_SIDE_LIGHTS = [
    *[(5, -10), (5, 10), (10, 0), (10, -20), (15, 20), (20, -10), (20, 10), (25, 0), (20, -40), (35, -20), (35, 15)],
    *[(35, 40), (50, 0), (35, 65), (50, -40), (60, -20), (60, 20), (70, -35), (70, 0), (70, 45), (85, -20), (85, 20)],
    *[(95, 0), (110, -20), (110, 15), (110, 40), (110, 65), (120, 0), (130, 20)],
]
YALE_LIGHTS = [(0, elevation) for elevation in (0, -20, 20, -35, 45, 90)] + [
    (side * azimuth, elevation) for azimuth, elevation in _SIDE_LIGHTS for side in (1, -1)
]


def ar_tree(root, form="raw", people=4, shots=AR_PAPER_SHOTS, labels="pts", missing=()):
    """AR as "raw" (dbf1/m-001-1.raw), "bmp" (men/M-01/M-01-01.bmp) or "cropped" (M-001-01.bmp).

    People are m-001, w-001, m-002, … (at most 40). `labels` is "pts", which occluded shots lack, "pos" or None; crops
    have none. `missing` holds pairs like ("m-002", 14) to leave out.
    """
    truth = {}
    for person in range(people):
        sex, number = "mw"[person % 2], person // 2 + 1
        subject, short = f"{sex}-{number:03}", f"{sex.upper()}-{number:02}"
        for take, shot in enumerate(shots):
            if (subject, shot) in missing:
                continue
            if form == "cropped":
                pixels, eyes = _crop(person, take, (120, 165), [[33, 58], [86, 58]])
            else:
                pixels, eyes = _photo(person, take, (768, 576), zoom=3)
            occluded = _wear(pixels, eyes, (shot - 1) % 13 + 1)
            path = {
                "raw": f"dbf{person // 2 + 1}/{subject}-{shot}.raw",
                "bmp": f"{'men' if sex == 'm' else 'women'}/{short}/{short}-{shot:02}.bmp",
                "cropped": f"{subject.upper()}-{shot:02}.bmp",
            }[form]
            _save(Path(root, path), _in_colour(pixels))
            truth[path] = eyes
            if form != "cropped" and labels == "pos":
                _write(Path(root, f"eyes/{subject}-{shot:02}.pos"), " ".join(f"{v:.2f}" for v in eyes.flat) + "\n")
            elif form != "cropped" and labels == "pts" and not occluded:
                _write(Path(root, f"points_22/{subject}/{subject}-{shot:02}.pts"), _points_22(eyes))
    return truth


def frgc_tree(root, people=3, images=2, tree=FRGC_TREES[0], lists=None, namespace=True, suffix=".jpg", metadata=True):
    """FRGC with `images` images of each person in each of Fall2003 and Spring2004, controlled and uncontrolled.

    BEE_DIST goes into the folder `lists`, by default `root`. `suffix` is the disk's; the lists always say .jpg.
    """
    truth, listed, recordings = {}, {"Target": [], "Query": []}, []
    groups = [(season, role) for season in ("Fall2003", "Spring2004") for role in listed]
    for person in range(people):
        for take, (season, role) in enumerate(groups * images):
            stem, recording = f"nd1/{season}/{4200 + person:05}d{95 + take}", f"nd1R{50000 + len(truth)}"
            pixels, eyes = _photo(person, take, (200, 240), zoom=1.5 if role == "Target" else 1.2)
            _save(Path(root, stem + suffix), _in_colour(pixels))
            truth[stem + suffix] = eyes
            listed[role].append(
                f'<biometric-signature name="nd1S{4200 + person:05}">\n  <presentation name="{recording}" '
                f'modality="face" file-name="{stem}.jpg" file-format="jpeg"/>\n</biometric-signature>\n'
            )
            (right_x, right_y), (left_x, left_y) = eyes.round()  # the subject's sides
            recordings.append(
                f'<Recording recording_id="{recording}">\n  <LeftEyeCenter x="{left_x:.0f}" y="{left_y:.0f}"/>\n'
                f'  <RightEyeCenter x="{right_x:.0f}" y="{right_y:.0f}"/>\n</Recording>\n'
            )
    folder = Path(lists or root, tree)
    xmlns = ' xmlns="http://www.bee-biometrics.org/schemas/sigset/0.1"' if namespace else ""
    for name, role in {"1_Target": "Target", "1_Query": "Target", "4_Target": "Target", "4_Query": "Query"}.items():
        text = f"<biometric-signature-set{xmlns}>\n{''.join(listed[role])}</biometric-signature-set>\n"
        _write(folder / f"signature_sets/experiments/FRGC_Exp_2.0.{name}.xml", text)
    if metadata:
        _write(folder / "metadata/FRGC_2.0_Metadata.xml", f"<CoordinateData>\n{''.join(recordings)}</CoordinateData>\n")
    return truth


def yale_b_tree(root, people=3, lights=YALE_LIGHTS):
    """The cropped Yale B, with an ambient image a person. `lights` holds (azimuth, elevation) pairs."""
    truth = {}
    for person in range(people):
        stem = f"yaleB{person + 1:02}/yaleB{person + 1:02}_P00"
        _save(Path(root, f"{stem}_Ambient.pgm"), np.full((192, 168), person, np.uint8))
        for take, (azimuth, elevation) in enumerate(lights):
            pixels, eyes = _crop(person, take, (168, 192), [[42, 52], [125, 52]])
            x, y = np.meshgrid(np.linspace(-1, 1, 168), np.linspace(-1, 1, 192))
            light = np.clip(0.85 + x * azimuth / 200 - y * elevation / 200, 0.05, 1)
            path = f"{stem}A{azimuth:+04}E{elevation:+03}.pgm"
            _save(Path(root, path), (pixels * light).astype(np.uint8))
            truth[path] = eyes
    return truth


@cache
def _faces():
    samples = read_samples(default_root("demo"), "demo")
    assert samples[EYE_COLUMNS].notna().all(axis=None), "the demo's faces need their eyes"
    return [
        list(zip(own["path"], own[EYE_COLUMNS].to_numpy().reshape(-1, 2, 2), strict=True))
        for _, own in samples.groupby("subject", sort=False)
    ]


def _face(person, take):
    """People have nine or ten photos, so later takes repeat them, darker."""
    lap, index = divmod(take, len(_faces()[person]))
    path, eyes = _faces()[person][index]
    return (image_reader("demo")(default_root("demo") / path) * 0.95**lap).astype(np.uint8), eyes


def _photo(person, take, size, zoom):
    pixels, eyes = _face(person, take)
    corner = (np.array(size) - zoom * np.array(pixels.shape[::-1])) / 2 + [take % 7 - 3, person % 5 - 2]
    return _warp(pixels, eyes, zoom * eyes + corner, size, cv2.BORDER_CONSTANT)


def _crop(person, take, size, eyes_at):
    return _warp(*_face(person, take), np.array(eyes_at, float), size, cv2.BORDER_REPLICATE)


def _warp(pixels, eyes, new_eyes, size, border):
    (a, b), (c, d) = eyes @ [1, 1j], new_eyes @ [1, 1j]
    turn = (d - c) / (b - a)
    shift = c - turn * a
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return cv2.warpAffine(pixels, matrix, size, borderMode=border, borderValue=45), new_eyes


def _wear(pixels, eyes, shot):
    """Paint the sunglasses of shots 8 to 10 or the scarf of 11 to 13, and say whether there was one."""
    distance = np.linalg.norm(eyes[1] - eyes[0])
    if 8 <= shot <= 10:
        for x, y in eyes:
            cv2.ellipse(pixels, (int(x), int(y)), (int(0.45 * distance), int(0.3 * distance)), 0, 0, 360, 15, -1)
    elif shot >= 11:
        x, y = eyes.mean(axis=0)
        pixels[int(y + 0.85 * distance) :, max(0, int(x - 1.3 * distance)) : int(x + 1.3 * distance)] = 60
    return shot >= 8


def _points_22(eyes):
    """The pupils, then 20 points that merely ring the face."""
    angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    ring = eyes.mean(axis=0) + np.linalg.norm(eyes[1] - eyes[0]) * np.c_[np.cos(angles), 0.4 + np.sin(angles)]
    lines = ["version: 1", "n_points: 22", "{", *(f"{x:.3f} {y:.3f}" for x, y in [*eyes, *ring]), "}", ""]
    return "\r\n".join(lines)


def _in_colour(grey):
    return np.dstack([grey, grey - grey // 8, grey - grey // 4])


def _save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".raw":
        path.write_bytes(pixels.transpose(2, 0, 1).tobytes())
    else:
        Image.fromarray(pixels).save(path, quality=92)


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8"))
