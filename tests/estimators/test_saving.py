"""What `save` accepts, `load` must give back."""

import json

import numpy as np
import pytest

from evofeat import C45Classifier, EvofeatError, load
from tests.estimators.quick import quick, table

X, Y = table(60)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    model.save(path)
    return load(path)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_labels_of_numpys_variable_width_text(path):
    model = C45Classifier().fit(X, Y.astype(np.dtypes.StringDType()))
    assert reloaded(model, path).predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("kind", [bool, float, np.int8])
def test_class_weights_by_labels_of_any_type_serve_to_fit_again(kind, path):
    y = (Y == "ill").astype(kind)
    model = quick("kaizen", cycles=2, class_weight={kind(1): 3}).fit(X, y)
    assert reloaded(model, path).fit(X, y).describe() == model.describe()


def test_a_numpy_flag_is_kept(path):
    assert reloaded(C45Classifier(prune=np.False_).fit(X, Y), path).prune is False


@pytest.mark.parametrize("threshold", [True, "ill", np.nan, 1.5])
def test_a_threshold_that_is_no_probability_is_refused(threshold):
    with pytest.raises(EvofeatError, match="is a probability"):
        C45Classifier().fit(X, Y).set_threshold(threshold)


def test_unknown_keys_and_settings_of_a_machine_are_ignored(path):
    model = quick("kaizen", cycles=2).fit(X, Y)
    model.save(path)
    edit(path, added_later=[1], settings={"cycles": 2, "added_later": 1, "checkpoint": "notes.txt"})
    loaded = load(path)
    assert (loaded.cycles, loaded.checkpoint) == (2, None)
    assert loaded.describe() == model.describe()


def test_an_unknown_method_asks_for_a_newer_release(path):
    C45Classifier().fit(X, Y).save(path)
    edit(path, method="other")
    with pytest.raises(EvofeatError, match=r"model\.json was made by the method 'other'.*Upgrade"):
        load(path)
