"""Trial tables with known truth, for the benchmarks and tests of the statistics."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from eigenlips.analysis import Assumptions
from eigenlips.vocabulary import DIGITS

BROOKE_2 = ("original", "pca5-train", "pca15-train", "pca25-train", "pca5-test", "pca25-test")
TRIPLES = (DIGITS, DIGITS, DIGITS)
KEYWORDS = (("blue", "green", "red", "white"), tuple("abcdefghijklmnopqrstuvxyz"), DIGITS)


@dataclass(frozen=True)
class Mistakes:
    """Which words are hard, and which wrong answers are given. Spreads are SDs in logits."""

    quirk: float = 0.5
    """The share of errors that go to the spoken token's own favourite wrong answer."""
    difficulty: float = 0.0
    """The spread of the words' difficulty."""
    bias: float = 0.0
    """The spread of everyone's liking for each answer."""
    own_bias: float = 0.0
    """The further spread of each observer's liking, and of that in each condition."""
    visemes: tuple[tuple[str, ...], ...] = ()
    """Words that look alike."""
    likeness: float = 0.5
    """The share of their errors that go to each other because they do."""


USUAL_SPREAD, USUAL_MISTAKES = Assumptions(), Mistakes()


def draw_trials(
    rng: np.random.Generator,
    accuracy: dict[str, float],
    *,
    subjects: int = 10,
    items: int = 25,
    design: str = "different",
    machines: int = 0,
    machine_gain: float = 0.0,
    group_gain: float | None = None,
    choices: tuple[tuple[str, ...], ...] = TRIPLES,
    sd: Assumptions = USUAL_SPREAD,
    mistakes: Mistakes = USUAL_MISTAKES,
) -> pd.DataFrame:
    """Draw a study whose people have this true `accuracy` in each condition.

    Machines score `machine_gain` more. With a `group_gain`, half the people are the group "b", who
    score that much more than the group "a". `choices` are the words at each position.
    """
    n_conditions, n_observers = len(accuracy), subjects + machines
    n_items = n_conditions * items
    observer, condition, item = np.indices((n_observers, n_conditions, n_items)).reshape(3, -1)
    turn = {"same": 0, "different": condition, "rotated": (observer + condition) % n_conditions}
    shown = item // items == turn[design]
    if design == "rotated":
        shown |= observer >= subjects  # a machine answers every list
    observer, condition, item = observer[shown], condition[shown], item[shown]
    is_machine = observer >= subjects

    words = np.array(list(dict.fromkeys(word for slot in choices for word in slot)), dtype=object)
    allowed = np.array([np.isin(words, slot) for slot in choices])
    said = np.transpose([rng.choice(np.flatnonzero(slot), n_items) for slot in allowed])

    gains = np.zeros(n_observers)
    gains[:subjects] = (group_gain or 0) * np.where(np.arange(subjects) < subjects / 2, -0.5, 0.5)
    gains[subjects:] = machine_gain
    means = np.array(
        [
            [sd.logit(level + gain, fixed=who >= subjects) for level in accuracy.values()]
            for who, gain in enumerate(gains)
        ]
    )
    means[:subjects] += rng.normal(0, sd.subject, (subjects, 1))
    means[:subjects] += rng.normal(0, sd.subject_by_condition, (subjects, n_conditions))
    # People share how a condition changes an item. Each machine has its own way.
    changes = rng.normal(0, sd.item_by_condition, (1 + machines, n_items, n_conditions))
    by_trial = means[observer, condition] + rng.normal(0, sd.trial, len(item))
    by_trial += changes[np.where(is_machine, observer - subjects + 1, 0), item, condition]
    ease = rng.normal(0, sd.item, (n_items, 1)) + rng.normal(0, sd.word, said.shape)
    ease += rng.normal(0, mistakes.difficulty, len(words))[said]
    is_right = rng.random((len(item), len(choices))) < expit(by_trial[:, None] + ease[item])

    bias = rng.normal(0, mistakes.bias, len(words))
    others = allowed & (said[..., None] != np.arange(len(words)))  # (items, positions, words)
    own_bias = rng.normal(0, mistakes.own_bias, (n_observers, len(words)))[observer]
    own_bias += rng.normal(0, mistakes.own_bias, (n_conditions, len(words)))[condition]
    wrong = _choose(rng, (bias + own_bias)[:, None], others[item])
    favourite = _choose(rng, bias, others)[item]
    wrong = np.where(rng.random(wrong.shape) < mistakes.quirk, favourite, wrong)
    for group in mistakes.visemes:
        members = np.isin(words, group)
        taken = members[said[item]] & (rng.random(wrong.shape) < mistakes.likeness)
        wrong[taken] = _choose(rng, 0, others[item][taken] & members)

    trials = pd.DataFrame(
        {
            "subject": np.where(is_machine, "m", "s") + observer.astype(str),
            "observer": np.where(is_machine, "machine", "human"),
            "condition": np.array(list(accuracy))[condition],
            "item": item.astype(str),
            "target": list(map(" ".join, words[said[item]])),
            "response": list(map(" ".join, words[np.where(is_right, said[item], wrong)])),
        }
    )
    if group_gain is not None:
        trials["group"] = np.select([is_machine, observer < subjects / 2], ["", "a"], "b")
    return trials


def _choose(rng: np.random.Generator, bias: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Draw one of the `allowed` words, along the last axis, with the odds that `bias` gives."""
    shares = softmax(np.where(allowed, bias, -np.inf), axis=-1)
    return (shares.cumsum(axis=-1) < rng.random((*shares.shape[:-1], 1))).sum(axis=-1)


def unbalance(trials: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Have two people in five stop anywhere after a tenth of the way, and lose 5% of the rest."""
    subject, names = pd.factorize(trials["subject"])
    done = np.where(rng.random(len(names)) < 0.4, rng.uniform(0.1, 1, len(names)), 0.95)
    return trials[(rng.random(len(trials)) < done[subject]) | (trials["observer"] == "machine")]


def channels_by_snr(with_5: list[float], with_15: list[float]) -> dict[str, float]:
    """Name the accuracies of 5 and of 15 channels, at −14 dB and on up in steps of 4 dB."""
    return {
        f"pca{channels}-test-snr{4 * step - 14}": accuracy
        for channels, curve in ((5, with_5), (15, with_15))
        for step, accuracy in enumerate(curve)
    }


def timed(trials: pd.DataFrame, rng: np.random.Generator, slower: str = "?") -> pd.DataFrame:
    """Add log-normal response times: 25% longer in conditions whose names start with `slower`."""
    log_time = rng.normal(0.5, 0.3, len(trials))
    spreads = {("subject",): 0.3, ("item",): 0.15}
    spreads |= {("subject", "condition"): 0.08, ("item", "condition"): 0.05}
    for columns, sd in spreads.items():
        group = trials.groupby(list(columns)).ngroup().to_numpy()
        log_time += rng.normal(0, sd, group.max() + 1)[group]
    factor = np.where(trials["condition"].str.startswith(slower), 1.25, 1)
    return trials.assign(response_time=factor * np.exp(log_time))


def rated(trials: pd.DataFrame, rng: np.random.Generator, insight: float = 0.0) -> pd.DataFrame:
    """Add ratings from 1 to 4, which follow the subject's and the condition's accuracy.

    With `insight`, they are that much higher after a right answer.
    """
    is_right = trials["target"] == trials["response"]
    sure = rng.normal(1.5, 0.8, len(trials)) + insight * is_right
    for column in ("subject", "condition"):
        sure += 2 * is_right.groupby(trials[column]).transform("mean")
    return trials.assign(confidence=sure.round().clip(1, 4))


def twice(trials: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Deal each subject's trials to two visits, which therefore do not differ."""
    return trials.assign(session=rng.integers(1, 3, len(trials)))


def guess(trials: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Deal the items' answers to other items, so that they have nothing to do with the targets."""
    item, names = pd.factorize(trials["item"])
    targets = trials["target"].groupby(item).first().to_numpy()
    return trials.assign(target=targets[rng.permutation(len(names))][item])


def draw_tracks(
    rng: np.random.Generator,
    thresholds: dict[str, float],
    *,
    subjects: int = 10,
    trials: int = 24,
    learning: tuple[float, ...] = (0.0,),
) -> pd.DataFrame:
    """Draw one-down, one-up tracks of triples in noise, with these mean `thresholds` in dB.

    There is a visit for each of `learning`, which is how far the thresholds have fallen by then.
    People share the items, which differ by 1 dB. They themselves differ by 1.5 dB, and by 0.7 dB
    more on each track and at each visit.
    """
    levels, n_tracks = list(range(-24, 3, 2)), len(thresholds)
    said = rng.integers(10, size=(n_tracks, len(learning) * trials, 3))
    hardness = rng.normal(0, 1, said.shape[:2])
    own = rng.normal(0, 1.5, (subjects, 1, 1)) + rng.normal(0, 0.7, (subjects, n_tracks, 1))
    own = own + rng.normal(0, 0.7, (subjects, 1, len(learning))) - learning
    rows = []
    for subject, (k, (track, mean)) in product(range(subjects), enumerate(thresholds.items())):
        for visit, items in enumerate(rng.permutation(said.shape[1]).reshape(-1, trials)):
            place = len(levels) - 4
            for trial, item in enumerate(items, start=1):
                above = levels[place] - mean - own[subject, k, visit] - hardness[k, item]
                # At the threshold a digit is right 79.4% of the time, and so a triple 50%.
                is_right = rng.random(3) < 0.1 + 0.9 * expit(0.6 * above + 1.213)
                heard = (said[k, item] + ~is_right * rng.integers(1, 10, 3)) % 10
                rows.append(
                    {
                        "subject": f"s{subject}",
                        "condition": f"{track}-snr{levels[place]}",
                        "item": f"{k}-{item}",
                        "target": " ".join(DIGITS[n] for n in said[k, item]),
                        "response": " ".join(DIGITS[n] for n in heard),
                        "session": visit + 1,
                        "trial": trial,
                        "track": track,
                        "level": levels[place],
                    }
                )
                place = int(np.clip(place + (-1 if is_right.all() else 1), 0, len(levels) - 1))
    return pd.DataFrame(rows).assign(
        observer="human",
        track_factor="snr",
        track_levels=str(levels),
        track_target=0.5,
        track_score="answer",
    )


@dataclass(frozen=True)
class Listeners:
    """People who name digit triples in noise, by ear, by eye and with both.

    They differ in threshold, in what the picture is worth to them, and in lip reading. So do the
    items. The words' mean curves have no simple form, and `accuracy` integrates them.
    """

    benefit: float = 4.0
    """How far the picture moves what is heard, in dB."""
    lip_reading: float = 0.2
    """The share of words that are known by eye alone, before guessing."""
    slope: float = 0.5
    """In logits a dB."""
    snrs: tuple[int, ...] = (-20, -16, -12, -8, -4, 0)
    subjects: int = 10
    items: int = 12
    design: str = "different"

    def _right(self, snr, is_heard, is_seen, shift, skill):
        by_ear = is_heard * 0.98 * expit(self.slope * (snr + 9.5 + is_seen * self.benefit - shift))
        return 1 - 0.9 * (1 - by_ear) * (1 - is_seen * self.lip_reading * skill)

    def accuracy(self, modality: str, snr: np.ndarray) -> np.ndarray:
        """Return the population's share of words right in A, V or AV."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(31)
        shift = nodes * np.sqrt(1.5**2 + 0.7**2 + 1 + 0.5**2 + 1.5**2)
        right = self._right(np.asarray(snr)[..., None], "A" in modality, "V" in modality, shift, 1)
        return np.average(right, axis=-1, weights=weights)

    def threshold(self, modality: str, target: float = 0.5) -> float:
        """Return the SNR at which the population gets a `target` share of the words right."""
        snrs = np.linspace(-30, 10, 801)
        return float(np.interp(target, self.accuracy(modality, snrs), snrs))

    @property
    def conditions(self) -> list[str]:
        """Named as ours: the sound alone at each SNR, both senses, and then the picture alone."""
        names = [f"{picture}-snr{snr}" for picture in ("none", "original") for snr in self.snrs]
        return [*names, "original"]

    def marks(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Draw each trial's subject, condition and item, and whether each of its words is right."""
        names, snrs = self.conditions, np.array([*self.snrs, *self.snrs, 0])
        shape = self.subjects, len(names), self.items
        subject, condition, item = np.indices(shape).reshape(3, -1)
        turn = {"same": 0, "different": condition, "rotated": (subject + condition) % len(names)}
        item += self.items * turn[self.design]
        n_items = len(names) * self.items
        is_seen, is_heard = condition >= len(self.snrs), condition < len(names) - 1

        shift = rng.normal(0, 1.5, self.subjects)[subject] + rng.normal(0, 1, n_items)[item]
        shift += rng.normal(0, 0.7, (self.subjects, 2))[subject, is_seen.astype(int)]
        shift += rng.normal(0, 0.5, (n_items, len(names)))[item, condition]
        shift = shift[:, None] + rng.normal(0, 1.5, (n_items, 3))[item]
        skill = rng.uniform(0.3, 1.7, self.subjects)[subject, None]
        skill = skill * rng.uniform(0.5, 1.5, (n_items, 3))[item]
        columns = (values[:, None] for values in (snrs[condition], is_heard, is_seen))
        is_right = rng.random(shift.shape) < self._right(*columns, shift, skill)
        return subject, condition, item, is_right

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """Draw a study's trial table."""
        subject, condition, item, is_right = self.marks(rng)
        said = rng.integers(10, size=(len(self.conditions) * self.items, 3))[item]
        heard = (said + ~is_right * rng.integers(1, 10, said.shape)) % 10
        words = np.array(DIGITS, dtype=object)
        return pd.DataFrame(
            {
                "subject": "s" + subject.astype(str),
                "observer": "human",
                "condition": np.array(self.conditions)[condition],
                "item": item.astype(str),
                "target": list(map(" ".join, words[said])),
                "response": list(map(" ".join, words[heard])),
            }
        )
