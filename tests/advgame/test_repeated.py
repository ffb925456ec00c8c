import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from advgame import AddWords, AdversaryAwareClassifier, FeatureCosts, NaiveBayes, Utilities
from advgame.repeated import play_repeated_game, plot_repeated_game
from advgame.synthetic import synthetic_mail

UTILITIES = Utilities(false_positive=-10)


@pytest.fixture(scope="module")
def mail():
    texts, is_spam = synthetic_mail()
    counts, half = CountVectorizer(binary=True).fit_transform(texts).toarray(), len(texts) // 2
    aware = AdversaryAwareClassifier(NaiveBayes(utilities=UTILITIES), AddWords())
    return aware.fit(counts[:half], is_spam[:half]), counts[half:], is_spam[half:]


def test_rounds_follow_section_6_3(mail):
    aware, X, y = mail
    before = aware.estimator_.feature_log_prob_.copy()
    game = play_repeated_game(aware, X, y, rounds=3)
    assert np.array_equal(aware.estimator_.feature_log_prob_, before)
    for _, line in game.iterrows():
        sent = X.copy()
        sent[y] = aware.adversary_.attack(X[y]).instances
        verdicts = aware.predict(sent)
        assert line.plain_utility == UTILITIES.score(y, aware.estimator_.predict(sent))
        assert line.aware_utility == UTILITIES.score(y, verdicts)
        assert line.aware_missed == (y & ~verdicts).sum()
        aware = AdversaryAwareClassifier(aware.estimator, AddWords()).fit(sent, verdicts)
        assert line.agreement == (aware.estimator_.predict(sent) == verdicts).mean()
    assert (game.aware_utility > game.plain_utility).all()


def test_texts_with_named_labels_and_the_plot():
    texts, is_spam = synthetic_mail()
    labels = np.where(is_spam, "junk", "mail")[:300]
    model = make_pipeline(CountVectorizer(), NaiveBayes())
    aware = AdversaryAwareClassifier(model, pos_label="junk").fit(texts[:300], labels)
    game = play_repeated_game(aware, texts[:300], labels, rounds=2)
    assert (game.aware_missed < game.plain_missed).all()
    (axes,) = plot_repeated_game(game).axes
    assert axes.lines[0].get_ydata().tolist() == game.aware_utility.tolist()
    assert [a.get_title() for a in plot_repeated_game({"a": game, "b": game}).axes] == ["a", "b"]


def test_a_category_that_the_attack_empties_stays_known():
    X, y = np.array([[0]] * 10 + [[1]] + [[2]] * 30), [0] * 11 + [1] * 30
    X = np.column_stack([X, y])
    X[:4, 1] = 1
    aware = AdversaryAwareClassifier(NaiveBayes("categorical"), FeatureCosts({0: 1})).fit(X, y)
    assert play_repeated_game(aware, X, y, rounds=2).camouflaged[1] == 30


def test_verdicts_of_one_class_leave_the_model_as_it_is(mail):
    aware, X, _ = mail
    passed = X[~aware.predict(X)]
    game = play_repeated_game(aware, passed, np.arange(len(passed)) < 3, rounds=2)
    assert game.aware_missed.tolist() == [3, 3]


def test_bad_input_names_its_cause(mail):
    aware, X, y = mail
    for arguments, message in [
        ((aware.estimator_, X, y), "AdversaryAwareClassifier"),
        ((aware, X, y[1:]), "mismatched lengths"),
        ((aware, X, y + 5), "is not one of"),
        ((aware, X[~y], y[~y]), "no row is malicious"),
        ((aware, X, y, 0), "rounds"),
    ]:
        with pytest.raises(ValueError, match=message):
            play_repeated_game(*arguments)
