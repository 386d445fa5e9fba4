import numpy as np
import pandas as pd
import pytest
import scipy.stats

from mnemolab.analysis import stats

A, B = np.random.default_rng(0).normal([[0], [1]], [[1], [3]], (2, 15)).round(1)


def test_interval_is_students():
    expected = scipy.stats.ttest_1samp(A, 0).confidence_interval()
    assert stats.interval([*A, np.nan]) == pytest.approx((A.mean(), *expected))


def test_results_format_with_their_intervals():
    assert f"{stats.Interval(0.5, 0.25, 0.75):.0%}" == "50% (25% to 75%)"
    assert f"{stats.Interval(2 / 3, 0, 1)}" == "0.667 (0 to 1)"
    assert f"{stats.difference([2, 2], [1, 1]):+.1f}" == "+1.0 (+1.0 to +1.0)"


def test_summarise_gives_each_groups_interval():
    frame = pd.DataFrame({"group": ["a"] * 15 + ["b"] * 16, "x": [*A, *B, np.nan]})
    rows = stats.summarise(frame, "group", "x").set_index("group").to_numpy()
    np.testing.assert_allclose(rows, [[*stats.interval(A), 15], [*stats.interval(B), 15]])


def test_difference():
    result = stats.difference(A, B[:9])
    welch = scipy.stats.ttest_ind(A, B[:9], equal_var=False).confidence_interval()
    assert (result.low, result.high) == pytest.approx(welch)
    assert result.cliffs_delta == pytest.approx(np.sign(A[:, None] - B[:9]).mean())


@pytest.mark.filterwarnings("error")
def test_too_few_or_equal_values():
    assert stats.difference([1, 1], [1, 1]) == (0, 0, 0, 0, 1)
    assert np.isnan(stats.interval([])).all() and np.isnan(stats.interval([2])[1:]).all()
    assert np.isnan(stats.difference([1], [2, 3]).low)


def test_holm():
    np.testing.assert_allclose(stats.holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])


def test_pairwise_compares_later_samples_with_earlier_ones():
    frame = stats.pairwise({"a": A, "b": B, "c": A + 10})
    assert (frame["first"] + frame["second"]).tolist() == ["ba", "ca", "cb"]
    assert frame.loc[1, "difference"] == pytest.approx(10)


@pytest.mark.parametrize("values", ["abc", 3, [[1, 2]], [np.inf], None])
def test_bad_values(values):
    with pytest.raises(ValueError, match="values"):
        stats.interval(values)
