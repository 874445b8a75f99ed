"""Features in which the class is one weak direction, and the context a strong one."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from synsight.ml.heads import Linear
from synsight.ml.presence import likeliest_exceptions
from synsight.ml.repair import Examples, refit

WIDTH = 40


def draw(random, labels, contexts, classes=2):
    features = random.normal(size=(len(labels), WIDTH)).astype(np.float32)
    features[:, :classes] += 3 * np.eye(classes, dtype=np.float32)[labels]
    features[:, -1] += 8 * contexts
    return features


def training(counter, swaps, classes=2, each=100):
    """Class 0 has the context and the others lack it, but for a share of each. Also gives a plain head."""
    random, labels = np.random.default_rng(0), np.repeat(np.arange(classes), each)
    contexts = (labels == 0) != (np.arange(len(labels)) % each < counter * each)
    features, rows = draw(random, labels, contexts, classes), np.arange(len(labels))
    plain = LogisticRegression(C=0.01).fit(features, labels)
    weight, bias = plain.coef_, plain.intercept_
    parent = (
        Linear(np.vstack([-weight, weight]), np.append(-bias, bias)) if classes == 2 else Linear(weight, bias)
    )
    hosts, push = rows[::2] if swaps else rows[:0], 8 * np.eye(WIDTH, dtype=np.float32)[-1]
    absent = features[hosts] - contexts[hosts, None] * push
    origins, sizes = np.concatenate([rows, hosts, hosts]), (len(rows), len(hosts), len(hosts))
    examples = Examples(
        np.vstack([features, absent + push, absent]),
        labels[origins],
        np.append(contexts, np.repeat([True, False], len(hosts)))[:, None],
        np.repeat([-1, 0, 0], sizes),
        origins,
        np.zeros(len(origins), bool),
        np.array([0]),
    )
    return examples, parent


def against(head, classes=2):
    """The accuracy on new images that go against the shortcut."""
    labels = np.arange(3000) % classes
    return np.mean(
        head.logits(draw(np.random.default_rng(1), labels, labels != 0, classes)).argmax(1) == labels
    )


@pytest.mark.parametrize(("counter", "swaps", "classes"), [(0.08, False, 2), (0, True, 2), (0.03, True, 4)])
def test_counter_examples_or_swaps_free_the_head_and_balancing_the_classes_does_not(counter, swaps, classes):
    examples, parent = training(counter, swaps, classes)
    assert against(parent, classes) < 0.5
    assert against(refit(examples, parent)[0], classes) > 0.88
    assert against(refit(examples.without_contexts(), parent)[0], classes) < 0.8


def test_an_output_with_no_image_keeps_the_parents_knowledge():
    examples, _ = training(0, True)
    weight = 3 * np.eye(3, WIDTH)
    weight[0, -1] = 2
    new, _ = refit(examples, parent := Linear(weight, np.array([-8.0, 0, 0])))
    assert against(parent, 3) < 0.6 < 0.8 < against(new, 3)


def test_memorised_images_are_left_out_where_there_are_unseen_ones():
    examples, parent = training(0.2, False, each=400)
    examples.unseen[:] = np.arange(len(examples.labels)) % 4 == 0
    examples.features[~examples.unseen, 5] += 12 * (examples.labels[~examples.unseen] - 0.5)
    new, settings = refit(examples, parent)
    assert settings.only_unseen and against(new) > 0.9


def test_the_likeliest_exceptions_of_each_class_come_first():
    presence, labels = np.array([[0.9], [0.2], [0.1], [0.6], [0.5]]), np.array([0, 0, 1, 1, 0])
    assert likeliest_exceptions(presence, labels, np.array([0])).tolist() == [1, 3, 4, 2, 0]
