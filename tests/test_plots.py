import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from .reference import close


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def df(rng):
    df = pd.DataFrame({"x": rng.uniform(0, 10, 60), "z": rng.normal(size=60)}, [f"row {k}" for k in range(60)])
    df["y"] = 2 * df.x + rng.normal(size=60)
    df.iloc[0], df.iloc[1, 2] = [40, 0, 0], np.nan
    return df


def drawn(ax, label):
    (line,) = (line for line in ax.lines if line.get_label() == label)
    return np.array(line.get_data())


def test_a_line_with_its_band_and_least_squares(df):
    fit, ax = df.robust.mm("y", "x"), plt.subplots()[1]
    assert fit.plot(ax=ax) is ax and (ax.get_xlabel(), ax.get_ylabel()) == ("x", "y")
    assert drawn(ax, "outliers") == close(df.loc[fit.outliers, ["x", "y"]].values.T)
    grid, line = drawn(ax, "fit")
    assert line == close(fit.intercept + fit.slope * grid)
    assert drawn(ax, "least squares")[1] == close(np.polyval(np.polyfit(*df.dropna()[["x", "y"]].values.T, 1), grid))
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == close(fit.predict(grid, "confidence")["high"].max())


def test_diagnostic_plots(df):
    fit = df.robust.mm("y", ["x", "z"])
    table, flagged = fit.diagnostics(), fit.outliers
    assert drawn(fit.plot("residuals"), "outliers")[1] == close(fit.resid[flagged].values)
    assert drawn(fit.plot("weights"), "outliers")[1] == close(fit.weights[flagged].values)
    assert drawn(fit.plot("qq"), "outliers")[:, 0] == close([stats.norm.ppf(0.5 / 59), table.std_resid.min()])
    assert drawn(fit.plot("fit"), "outliers")[0] == close(fit.fittedvalues[flagged].values)
    ax = fit.plot()
    assert drawn(ax, "outliers") == close(table.loc[flagged, ["distance", "std_resid"]].values.T)
    assert ax.texts[0].get_text() == "row 0"
    assert [ax.lines[2].get_xdata()[0], ax.lines[4].get_ydata()[0]] == close([np.sqrt(stats.chi2.ppf(0.975, 2)), 2.5])
    with pytest.raises(ValueError, match=r"'pie'.*'qq'"):
        fit.plot("pie")


@pytest.mark.parametrize("kind", ["fit", "residuals", "weights", "qq", "outlier_map"])
def test_names_stay_text_and_exact_fits_draw(kind):
    name = r"$\cost_{ & <b>$"
    df = pd.DataFrame(
        {"when": pd.date_range("2000", periods=9, freq="YS"), name: [0, 1, 2, 3, 40, 5, 6, 7, 8]}, [name] * 9
    )
    ax = df.robust.theilsen(name, "when").plot(kind)
    ax.figure.canvas.draw()  # fails if the name is read as mathematics
    assert drawn(ax, "outliers").shape == (2, 1)


def test_covariance_plots(df):
    result = df.robust.mcd(["x", "y"])
    ring = drawn(result.plot(), "MCD").T - result.location.values
    squares = np.einsum("ij,jk,ik->i", ring, np.linalg.inv(result.covariance), ring)
    assert squares == close(np.full(len(ring), stats.chi2.ppf(0.975, 2)))
    centered = (lambda d: d - d.mean())(df[["x", "y"]].dropna())
    classical = np.sqrt(centered.iloc[0] @ np.linalg.inv(centered.cov()) @ centered.iloc[0])
    assert drawn(result.plot("distances"), "outliers")[:, 0] == close([classical, result.distances.iloc[0]])


def test_logistic_plots():
    fit = pd.DataFrame({"x": [0] * 6 + [1] * 4, "y": [1, 1, 0, 0, 0, 0, 1, 1, 1, 1]}).robust.logit("y", "x")
    assert fit.plot().collections[0].get_segments()[0][:, 0] == close(
        fit.odds_ratios().loc["x", ["low", "high"]].values
    )
    assert np.interp(fit.conf_int().loc["x"], *drawn(fit.plot("profile"), "profile")) == close([-1.9207] * 2, 1e-3)
    assert drawn(fit.plot("fit"), "fit")[1, [0, -1]] == close([2.5 / 7, 0.9], 1e-6)


def test_a_curve(df):
    fit = df.robust.curve_fit(lambda x, a, b: a * x**b, "y", "x")
    grid, curve = drawn(fit.plot(), "fit")
    assert curve == close(fit.params["a"] * grid ** fit.params["b"])


@pytest.mark.parametrize("options", [{}, {"method": "iqr"}, {"method": "hampel", "window": 15}, {"method": "trend"}])
def test_flagged_points_lie_outside_the_limits_drawn(options, rng):
    s = pd.Series(rng.standard_t(1.5, 200) + np.arange(200) / 50, name="v")
    ax = s.robust.plot(**options)
    low, high = (line.get_ydata() for line in ax.lines[-2:])
    flagged = np.flatnonzero(s.robust.outliers(**options)).tolist()
    assert np.flatnonzero((s < low) | (s > high)).tolist() == drawn(ax, "outliers")[0].tolist() == flagged


def test_a_series_with_its_trend(rng):
    time = xr.date_range("1950", periods=50, freq="YS", calendar="360_day")
    da = xr.DataArray(rng.normal(size=50), {"time": time}, attrs={"long_name": "Heat", "units": "K"})
    ax = da.robust.plot("trend", per="decade")
    years, line = drawn(ax, "trend")
    assert line == close((da - da.robust.detrend()).values) and years[0] == 1950 and ax.get_ylabel() == "Heat [K]"


@pytest.fixture
def trend(rng):
    coords = {"year": np.arange(40), "lat": np.linspace(-40, 40, 9), "lon": np.linspace(0, 90, 10)}
    da = xr.DataArray(rng.normal(size=(40, 9, 10)), coords, name="t", attrs={"units": "K"})
    return (da + (da.lat > 0) * da.year / 10).assign_attrs(units="K").robust.trend(per="decade")


def test_a_map_is_centred_and_stippled(trend):
    ax = trend.robust.plot()
    mesh, dots = ax.collections
    significant = trend.pvalue.copy(data=stats.false_discovery_control(trend.pvalue, axis=None).reshape(9, 10)) < 0.05
    assert mesh.norm.vmin == -mesh.norm.vmax and mesh.colorbar.ax.get_ylabel() == "K per decade"
    assert {(lat, lon) for lon, lat in dots.get_offsets().tolist()} == set(
        significant.to_series().loc[lambda s: s].index
    )
    with pytest.raises(ValueError, match="two dimensions"):
        trend.isel(lat=0).robust.plot()


def test_a_map_on_a_cartopy_axis(trend):
    crs = pytest.importorskip("cartopy.crs")
    ax = trend.robust.plot(ax=plt.axes(projection=crs.Robinson()))
    ax.figure.canvas.draw()
    lon, lat = ax.collections[1].get_offsets()[0]
    expected = ax.transData.transform(ax.projection.transform_point(lon, lat, crs.PlateCarree()))
    assert ax.collections[1].get_offset_transform().transform([[lon, lat]])[0] == close(expected)
