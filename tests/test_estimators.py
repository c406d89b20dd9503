"""The estimators among scikit-learn's own tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import whytree
from whytree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier, datasets

ESTIMATORS = [ID3Classifier, C45Classifier, CARTClassifier, CARTRegressor]
PENGUINS = pd.DataFrame(datasets.load("penguins"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert len(results) > 40


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_pipeline_grid_search_and_pickle(estimator):
    X = PENGUINS[["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]]
    y = PENGUINS["body_mass_g"].fillna(4000) if estimator is CARTRegressor else PENGUINS["species"]
    grid = {f"{estimator.__name__.lower()}__max_depth": [0, 4]}
    search = GridSearchCV(make_pipeline(SimpleImputer(), estimator()), grid, cv=3).fit(X, y)
    assert list(search.best_params_.values()) == [4]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_an_estimator_is_fit_on_a_frame_as_it_is():
    X, y = PENGUINS.drop(columns="species"), PENGUINS["species"]
    model = CARTClassifier(max_depth=4).fit(X, y)
    assert str(model.tree_) == str(whytree.fit(PENGUINS, max_depth=4))
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    assert model.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    assert (model.predict(X[X.columns[::-1]]) == model.predict(X)).all()
    assert (
        dict(zip(X.columns, model.feature_importances_, strict=True)) == model.tree_.importances()
    )


def test_boosting_with_weights_that_sum_to_one():
    X = np.random.default_rng(0).standard_normal((300, 2))
    y = X.sum(axis=1) > 0
    assert (
        AdaBoostClassifier(CARTClassifier(max_depth=1, prune="none")).fit(X, y).score(X, y) > 0.97
    )


def test_only_the_settings_that_apply_are_parameters():
    assert clone(CARTClassifier(missing="surrogate")).missing == "surrogate"
    with pytest.raises(TypeError, match="missing"):
        ID3Classifier(missing="surrogate")
    assert "class_weight" not in CARTRegressor().get_params()


@pytest.mark.filterwarnings("ignore::whytree.WhytreeWarning")
def test_a_dict_of_columns_and_a_missing_label():
    model = CARTClassifier().fit({"x": [1, 2, 3]}, ["a", "b", float("nan")])
    assert model.classes_.tolist() == ["a", "b"]
    assert model.predict([{"x": 2}]).tolist() == ["b"]
