"""Floors on real faces, a few points under what the docs report. They catch faults; they do not pin figures."""

import pytest

import facerec


def rates(result):
    return result.rates.set_index(["experiment", "alignment", "deocclusion"])["rate"].sort_index()


def agreement(result):
    """Of the probes that `exhaustive` gets right, the share for which `search` names the same subject."""
    plain = result.predictions.query("deocclusion == 'none'")
    search, exhaustive = (
        plain.query(f"alignment == '{name}'")["rank"].to_numpy() == 1 for name in ("search", "exhaustive")
    )
    return search[exhaustive].mean()


def test_real_sunglasses(shared):
    options = {"experiments": "sunglasses", "alignment": "fixed,search,exhaustive", "jobs": 1, "faces": False}
    result = facerec.ablate("cmu-sunglasses", shared / "faces/cmu", **options)
    rate = rates(result)["sunglasses"]
    assert set(result.rates["probes"]) == {78}
    assert rate["fixed", "none"] < 30
    assert rate["search", "none"] >= 68
    assert rate["search", "vrpca"] >= 82
    assert agreement(result) >= 0.97


def test_london(shared):
    options = {
        "experiments": "clean,band-misaligned",
        "alignment": "fixed,search,exhaustive",
        "jobs": 1,
        "faces": False,
    }
    result = facerec.run("london", shared / "faces/london", **options)
    rate = rates(result)[:, :, "none"]
    assert rate["clean", "fixed"] >= 95  # 82 if the labels' convention is not learned
    assert rate["clean", "search"] >= 99
    assert rate["band-misaligned", "search"] >= 82
    assert agreement(result) >= 0.97


def test_orl(shared):
    result = facerec.run("orl", shared / "faces/orl", experiments="clean", jobs=1, faces=False)
    assert rates(result).tolist() == pytest.approx([60, 76], abs=3)
