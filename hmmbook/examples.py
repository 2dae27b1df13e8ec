"""Published worked examples, each with its citation."""

from dataclasses import dataclass
from typing import Any

from hmmbook.model import HMM
from hmmbook.parameters.poisson import Poisson
from hmmbook.views.page import Page, joined
from hmmbook.views.shown import Shown


@dataclass(frozen=True, repr=False)
class Example(Shown):
    """A model, the sequence that its source works through, and where both come from."""

    model: HMM
    observations: list[Any]
    source: str

    def page(self) -> Page:
        observed = f"Observations: {joined(self.observations)}"
        return [*self.model.page(), observed, f"Source: {self.source}"]


def antibiotics() -> Example:
    """Nausea, diarrhea or stomach pain behind five antibiotics. Draw no medical conclusion."""
    model = HMM(
        states=["N", "D", "S"],
        alphabet=["ap", "ce", "am", "az", "cp"],
        start=[0.45, 0.3, 0.25],
        transitions=[[0.5, 0.2, 0.3], [0.2, 0.6, 0.2], [0.1, 0.2, 0.7]],
        emissions=[
            [0.33, 0.22, 0.19, 0.14, 0.12],
            [0.35, 0.15, 0.15, 0.25, 0.1],
            [0.15, 0.35, 0.25, 0.15, 0.1],
        ],
    )
    source = (
        "T. Raja Jithendar, M. Tirumala Devi and G. Saritha, 'Determination of Viterbi path "
        "for 3 hidden and 5 observable states using hidden Markov model' (CC BY)"
    )
    return Example(model, ["ce", "az", "ap", "am", "cp"], source)


def healthy_fever() -> Example:
    """A doctor who sees only how the patient feels."""
    model = HMM(
        states=["Healthy", "Fever"],
        alphabet=["normal", "cold", "dizzy"],
        start=[0.6, 0.4],
        transitions=[[0.7, 0.3], [0.4, 0.6]],
        emissions=[[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
    )
    source = "Wikipedia, 'Viterbi algorithm' (as quoted in librosa's tests)"
    return Example(model, ["normal", "cold", "dizzy"], source)


def umbrella() -> Example:
    """Rain, guessed from whether an umbrella is carried."""
    model = HMM(
        states=["rain", "no_rain"],
        alphabet=["umbrella", "no_umbrella"],
        start=[0.5, 0.5],
        transitions=[[0.7, 0.3], [0.3, 0.7]],
        emissions=[[0.9, 0.1], [0.2, 0.8]],
    )
    source = (
        "Wikipedia, 'Forward-backward algorithm', after Russell and Norvig (as quoted in "
        "hmmlearn's and NLTK's tests)"
    )
    return Example(model, ["umbrella", "umbrella", "no_umbrella", "umbrella", "umbrella"], source)


def soft_drink() -> Example:
    """A drinks machine that prefers cola or iced tea."""
    model = HMM(
        states=["CP", "IP"],
        alphabet=["cola", "ice_t", "lem"],
        start=[1, 0],
        transitions=[[0.7, 0.3], [0.5, 0.5]],
        emissions=[[0.6, 0.1, 0.3], [0.1, 0.7, 0.2]],
    )
    source = (
        "Manning and Schütze, Foundations of Statistical Natural Language Processing: the "
        "soft drink machine (second hand)"
    )
    return Example(model, ["lem", "ice_t", "cola"], source)


def ice_cream() -> Example:
    """Hot and cold days, from three days of ice creams eaten."""
    model = HMM(
        states=["Hot", "Cold"],
        alphabet=[1, 2, 3],
        start=[0.8, 0.2],
        transitions=[[0.7, 0.3], [0.4, 0.6]],
        emissions=[[0.2, 0.4, 0.4], [0.5, 0.4, 0.1]],
    )
    source = (
        "Jurafsky and Martin, Speech and Language Processing, 2nd edition, chapter 6, with "
        "the authors' errata (second hand)"
    )
    return Example(model, [3, 1, 3], source)


def janet() -> Example:
    """Tagging "Janet will back the bill". The rows are excerpts, kept as printed."""
    model = HMM(
        states=["NNP", "MD", "VB", "JJ", "NN", "RB", "DT"],
        alphabet=["Janet", "will", "back", "the", "bill"],
        start=[0.2767, 0.0006, 0.0031, 0.0453, 0.0449, 0.0510, 0.2026],
        transitions=[
            [0.3777, 0.0110, 0.0009, 0.0084, 0.0584, 0.0090, 0.0025],
            [0.0008, 0.0002, 0.7968, 0.0005, 0.0008, 0.1698, 0.0041],
            [0.0322, 0.0005, 0.0050, 0.0837, 0.0615, 0.0514, 0.2231],
            [0.0366, 0.0004, 0.0001, 0.0733, 0.4509, 0.0036, 0.0036],
            [0.0096, 0.0176, 0.0014, 0.0086, 0.1216, 0.0177, 0.0068],
            [0.0068, 0.0102, 0.1011, 0.1012, 0.0120, 0.0728, 0.0479],
            [0.1147, 0.0021, 0.0002, 0.2157, 0.4744, 0.0102, 0.0017],
        ],
        emissions=[
            [0.000032, 0, 0, 0.000048, 0],
            [0, 0.308431, 0, 0, 0],
            [0, 0.000028, 0.000672, 0, 0.000028],
            [0, 0, 0.000340, 0, 0],
            [0, 0.000200, 0.000223, 0, 0.002337],
            [0, 0, 0.010446, 0, 0],
            [0, 0, 0, 0.506099, 0],
        ],
        rows="as_printed",
    )
    source = (
        "Jurafsky and Martin, Speech and Language Processing, 3rd edition draft, Figures 8.12-8.14"
    )
    return Example(model, ["Janet", "will", "back", "the", "bill"], source)


def boxes() -> Example:
    """Red and white balls drawn from three boxes."""
    model = HMM(
        states=[1, 2, 3],
        alphabet=["red", "white"],
        start=[0.2, 0.4, 0.4],
        transitions=[[0.5, 0.2, 0.3], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5]],
        emissions=[[0.5, 0.5], [0.4, 0.6], [0.7, 0.3]],
    )
    source = "Li Hang, Statistical Learning Methods, chapter 10 (second hand)"
    return Example(model, ["red", "white", "red"], source)


def tree_rings() -> Example:
    """Hot and cold years, from small, medium and large tree rings."""
    model = HMM(
        states=["H", "C"],
        alphabet=["S", "M", "L"],
        start=[0.6, 0.4],
        transitions=[[0.7, 0.3], [0.4, 0.6]],
        emissions=[[0.1, 0.4, 0.5], [0.7, 0.2, 0.1]],
    )
    source = "Mark Stamp's HMM tutorial, version of 17 October 2018"
    return Example(model, ["S", "M", "S", "L"], source)


def weather() -> Example:
    """A plain Markov chain: each state emits its own name."""
    model = HMM(
        states=["rain", "cloudy", "sunny"],
        alphabet=["rain", "cloudy", "sunny"],
        start=[0, 0, 1],
        transitions=[[0.4, 0.3, 0.3], [0.2, 0.6, 0.2], [0.1, 0.1, 0.8]],
        emissions=[[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    )
    source = "Rabiner's 1989 tutorial, section II"
    return Example(
        model, ["sunny", "sunny", "sunny", "rain", "rain", "sunny", "cloudy", "sunny"], source
    )


def casino() -> Example:
    """300 rolls of a die that is sometimes loaded. The start row is assumed."""
    model = HMM(
        states=["F", "L"],
        alphabet=[1, 2, 3, 4, 5, 6],
        start=[0.5, 0.5],
        transitions=[[0.95, 0.05], [0.1, 0.9]],
        emissions=[["1/6", "1/6", "1/6", "1/6", "1/6", "1/6"], [0.1, 0.1, 0.1, 0.1, 0.1, 0.5]],
    )
    observed = (
        "315116246446644245311321631164152133625144543631656626566666651166453132651"
        "245636664631636663162326455236266666625151631222555441666566563564324364131"
        "513465146353411126414626253356366163666466232534413661661163252562462255265"
        "252266435353336233121625364414432335163243633665562466662632666612355245242"
    )
    source = "Durbin, Eddy, Krogh and Mitchison, Biological Sequence Analysis, p. 57 (second hand)"
    return Example(model, list(map(int, observed)), source)


def splice_site() -> Example:
    """An exon, a 5′ splice site and an intron, with an end state."""
    model = HMM(
        states=["E", "5", "I"],
        alphabet=["A", "C", "G", "T"],
        start=[1, 0, 0],
        transitions=[[0.9, 0.1, 0], [0, 0, 1], [0, 0, 0.9]],
        emissions=[[0.25, 0.25, 0.25, 0.25], [0.05, 0, 0.95, 0], [0.4, 0.1, 0.1, 0.4]],
        end=[0, 0, 0.1],
    )
    observed = "CTTCATGTGAAAGCAGACGTAAGTCA"
    source = "Eddy's 2004 splice-site example (as quoted in SeqAn's tutorial)"
    return Example(model, list(observed), source)


def ice_cream_diary() -> Example:
    """33 days of ice creams, and a first guess at a model with an end."""
    model = HMM(
        states=["C", "H"],
        alphabet=[1, 2, 3],
        start=[0.5, 0.5],
        transitions=[[0.8, 0.1], [0.1, 0.8]],
        emissions=[[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]],
        end=[0.1, 0.1],
    )
    observed = "233232322313311121113121112332322"
    source = "Jason Eisner's forward-backward spreadsheet"
    return Example(model, list(map(int, observed)), source)


def earthquakes(fitted: bool = True) -> Example:
    """Major earthquakes each year, 1900 to 2006: the fitted Poisson model, or the first guess."""
    model = HMM(
        states=[1, 2, 3],
        start=["1/3", "1/3", "1/3"],
        transitions=[[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]],
        emissions=Poisson([10, 20, 25]),
    )
    if fitted:
        model = model.replace(
            start=[9.999998e-01, 8.700482e-08, 8.281945e-08],
            transitions=[
                [9.392937e-01, 0.03209754, 0.02860881],
                [4.040106e-02, 0.90643731, 0.05316163],
                [9.052023e-12, 0.19025401, 0.80974599],
            ],
            emissions=Poisson([13.13374, 19.71312, 29.70964]),
        )
    counts = (
        "13 14 8 10 16 26 32 27 18 32 36 24 22 23 22 18 25 21 21 14 8 11 14 23 18 17 19 20 22"
        " 19 13 26 13 14 22 24 21 22 26 21 23 24 27 41 31 27 35 26 28 36 39 21 17 22 17 19 15"
        " 34 10 15 22 18 15 20 15 22 19 16 30 27 29 23 20 16 21 21 25 16 18 15 18 14 10 15 8 "
        "15 6 11 8 7 18 16 13 12 13 20 15 16 12 18 15 16 13 15 16 11 11"
    )
    source = "Zucchini's earthquake example (second hand); yearly counts 1900-2006 from the USGS"
    return Example(model, list(map(int, counts.split())), source)
