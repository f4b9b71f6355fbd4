"""Which data count as numbers, and how cleaned values get their type back."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
lazy import pyarrow

from .._engine.statistic import Array, Rule
from .._time.stamps import NUMBERS, kind_of

EXACT_INTEGERS = 2**53


def is_numeric(values: Any) -> bool:
    """For a Series or an array. Python numbers mixed with None count; booleans do not."""
    if values.dtype != object:
        return values.dtype.kind in "iuf" or str(values.dtype).startswith("decimal")
    if not isinstance(values, pd.Series | np.ndarray):
        return False
    flat = np.asarray(values).ravel()
    return infer_dtype(flat[~pd.isna(flat)]) in NUMBERS


def not_numeric(name: Hashable, values: Any) -> str:
    """Why these values cannot be used."""
    who = "the data" if name is None else repr(name)
    if values.dtype.kind not in "OUST" or isinstance(values.dtype, pd.CategoricalDtype):
        return f"{who} holds {values.dtype} values, not numbers"
    present = pd.Series(np.asarray(values, object).ravel()).dropna()
    if kind_of(pd.Index(present)) == "text dates":
        return f"{who} holds dates as text, not numbers; convert them with pd.to_datetime"
    unreadable = present[pd.to_numeric(present.astype(str), errors="coerce").isna()]
    example = next(iter(unreadable if len(unreadable) else present), None)
    what = "text" if isinstance(example, str) else "objects"
    return f"{who} holds {what}, such as {example!r}, not numbers; convert it with pd.to_numeric(..., errors='coerce')"


def as_table(frame: pd.DataFrame, dtypes: Collection[Any]) -> Array:
    """Like `as_array`, for a frame with these distinct dtypes."""
    if len(dtypes) < 2 and all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in dtypes):
        return np.asarray(frame.to_numpy(None if dtypes else float))
    return np.stack([as_array(column) for _, column in frame.items()], dtype=float).T


def as_array(values: Any) -> Array:
    """A Series or array as NumPy numbers with NaN for what is missing, copied only if need be."""
    if values.dtype == object:
        return np.where(pd.isna(values), np.nan, values).astype(float)
    if isinstance(values.dtype, np.dtype):
        return np.asarray(values.to_numpy() if isinstance(values, pd.Series) else values)
    return np.asarray(values.to_numpy(float, na_value=np.nan))


def has_large_integers(values: Array) -> bool:
    is_wide = values.dtype.kind in "iu" and values.dtype.itemsize == 8 and values.size > 0
    return is_wide and max(-int(values.min()), int(values.max())) > EXACT_INTEGERS


def as_integers(cleaned: Array, original: Array) -> Array:
    """Whole cleaned values in the original type, the kept ones exactly. Missing ones are left as they were."""
    changed = (cleaned != original.astype(float)) & ~np.isnan(cleaned)
    result = original.astype(original.dtype.newbyteorder("="))
    result[changed] = cleaned[changed]
    return result


def _plain_dtype(dtype: Any) -> np.dtype[Any]:
    if isinstance(dtype, pd.ArrowDtype):
        return np.dtype(dtype.pyarrow_dtype.to_pandas_dtype())
    return dtype if isinstance(dtype, np.dtype) else np.dtype(dtype.type)


def _nullable(values: Array, missing: Array, like: Any) -> Any:
    """An Arrow array if `like` is of that kind, and else a masked one."""
    if isinstance(like, pd.ArrowDtype):
        arrow = pyarrow.array(values, mask=missing)
        return pd.array(arrow, pd.ArrowDtype(arrow.type))
    array = pd.array(values)
    array[missing] = pd.NA
    return array


def restore_column(new: Array, original: pd.Series, rule: Rule) -> Any:
    """The result of a rule in the type that suits the original column."""
    if original.dtype == object and rule.gives == "cleaned" and infer_dtype(original) == "integer":
        original = pd.Series(pd.array(original.tolist()))
    dtype = original.dtype
    if rule.gives == "flags" or dtype == new.dtype or dtype.kind == "O":
        return new
    is_nullable, plain, missing = not isinstance(dtype, np.dtype | pd.SparseDtype), _plain_dtype(dtype), np.isnan(new)
    if plain.kind in "iu" and rule.gives == "cleaned":
        integers = original.to_numpy(plain, na_value=0) if is_nullable else original.to_numpy()
        is_large, is_whole = has_large_integers(integers), bool(((new == np.rint(new)) | missing).all())
        if is_whole and (is_nullable or is_large or rule.keeps_integers):
            exact = as_integers(new, integers)
            return _nullable(exact, missing, dtype) if is_nullable or missing.any() else exact
        if is_large:
            return np.where(new == integers.astype(float), integers.astype(object), new.astype(object))
    new = new.astype(rule.dtype(plain), copy=False)
    return _nullable(new, missing, dtype) if is_nullable else new


def checked_weights(weights: Array) -> Array:
    if (weights < 0).any() or np.isinf(weights).any():
        raise ValueError("weights must be finite and not negative")
    return weights


def labels_at(labels: pd.Index, positions: Array) -> pd.Index:
    """The labels at these positions, and a missing one for NaN."""
    found = np.where(np.isnan(positions), -1, positions).astype(np.int64).ravel()
    values = labels.to_numpy() if isinstance(labels.dtype, np.dtype) else labels.array
    return pd.Index(pd.api.extensions.take(values, found, allow_fill=True), name=labels.name)
