"""scikit-learn estimators. Each is `whytree.fit` with one algorithm; `tree_` is its Tree."""

import inspect
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from whytree.arrays import Array
from whytree.errors import WhytreeError
from whytree.fitting import fit
from whytree.learn.settings import CLASSIFICATION_ONLY, DECLARED
from whytree.tree import Tree

# These are fixed by the class, or go with the data.
_NOT_PARAMETERS = ("algorithm", "task", "sample_weight", "groups")


def _initialiser(algorithm: str, task: str) -> Any:
    """An `__init__` whose signature, which scikit-learn reads, lists the settings that apply."""
    defaults = {
        name: declared.default
        for name, declared in DECLARED.items()
        if name not in _NOT_PARAMETERS
        and algorithm in declared.metadata["only"]
        and not (task == "regression" and name in CLASSIFICATION_ONLY)
    }
    parameter = inspect.Parameter
    signature = inspect.Signature(
        [parameter("self", parameter.POSITIONAL_OR_KEYWORD)]
        + [parameter(name, parameter.KEYWORD_ONLY, default=v) for name, v in defaults.items()]
    )

    def __init__(self: Any, **settings: Any) -> None:
        signature.bind(self, **settings)
        vars(self).update(defaults | settings)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


def _checked(X: Any) -> Any:
    """Frames and lists of dicts go through as they are; anything else must be like a 2-D array."""
    is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "iuf"
    if is_plain or hasattr(X, "columns") or isinstance(X, dict):
        return X
    if isinstance(X, list) and X and isinstance(X[0], dict):
        return X
    # As objects, a list's numbers stay numbers beside its text.
    return check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    _algorithm: ClassVar[str]
    _task: ClassVar[str]
    tree_: Tree

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Grow and prune the tree. `groups` keeps rows together in cross-validation."""
        X = _checked(X)
        # scikit-learn cannot count the columns of a dict, and has no use for their number.
        is_by_name = isinstance(X, dict | list)
        validate_data(
            self, None if is_by_name else X, y, skip_check_array=True, ensure_2d=not is_by_name
        )
        if isinstance(y, list) and any(isinstance(label, str) for label in y):
            y = np.array(y, object)
        if getattr(y, "ndim", None) != 1 or isinstance(y, np.ndarray):
            y = column_or_1d(y, warn=True)
            if y.dtype.kind == "f":
                check_array(y, ensure_2d=False, input_name="y")
        if self._task == "classification" and np.asarray(y[:1]).dtype.kind == "f":
            check_classification_targets(y)
        self.tree_ = fit(
            X,
            y,
            algorithm=self._algorithm,
            task=self._task,
            sample_weight=sample_weight,
            groups=groups,
            **self.get_params(deep=False),
        )
        if self._task == "classification":
            self.classes_ = self.tree_._model.class_array.copy()
        return self

    def _rows(self, X: Any) -> Any:
        if not hasattr(self, "tree_"):
            check_is_fitted(self)
        X = _checked(X)
        expected = getattr(self, "n_features_in_", None)
        if isinstance(X, np.ndarray) and expected not in (None, X.shape[1]):
            raise WhytreeError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{expected} features as input."
            )
        return X

    def predict(self, X: Any) -> Array:
        """The class or number for each row. A frame's columns are matched by name."""
        rows = self._rows(X)
        return self.tree_.predict(rows)

    def apply(self, X: Any) -> Array:
        """The id of the node where each row stops."""
        rows = self._rows(X)
        return self.tree_.apply(rows)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the impurity removed, in the order of the columns of X."""
        check_is_fitted(self)
        shares = self.tree_.importances()
        return np.array([shares.get(name, 0.0) for name in self.tree_._model.source_names])

    def get_depth(self) -> int:
        """The most tests on any path."""
        check_is_fitted(self)
        return self.tree_.depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        check_is_fitted(self)
        return self.tree_.n_leaves

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class _TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    _task = "classification"

    def predict_proba(self, X: Any) -> Array:
        """For each row, the probability of each of `classes_`."""
        rows = self._rows(X)
        return self.tree_.predict_proba(rows)


class ID3Classifier(_TreeClassifier):
    """ID3: information gain, and a branch for each value. Takes the settings of `whytree.fit`."""

    _algorithm = "id3"
    __init__ = _initialiser(_algorithm, "classification")


class C45Classifier(_TreeClassifier):
    """C4.5: gain ratio, and error-based pruning. Takes the settings of `whytree.fit`."""

    _algorithm = "c45"
    __init__ = _initialiser(_algorithm, "classification")


class CARTClassifier(_TreeClassifier):
    """CART: binary splits, sized by cross-validation. Takes the settings of `whytree.fit`."""

    _algorithm = "cart"
    __init__ = _initialiser(_algorithm, "classification")


class CARTRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """CART for a numeric target. Takes the settings of `whytree.fit`."""

    _algorithm = "cart"
    _task = "regression"
    __init__ = _initialiser(_algorithm, _task)
