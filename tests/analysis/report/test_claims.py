import pytest
from scenarios import SCENARIOS, in_tables

from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.report.findings.claims import Claim

WORDS = {
    Claim.MAIN_EFFECT: "Accuracy depended on",
    Claim.FALLS: "fell",
    Claim.KNEE: "a knee",
    Claim.STILL_RISING: "still rising at the",
    Claim.VISEMES: "look alike",
    Claim.INFORMATION: "A response carried",
    Claim.SHARED_ERRORS: "erred on the same",
    Claim.MATRICES_DIFFER: "The confusion matrices differ",
    Claim.BELOW_GOAL: "significantly below",
}


def test_every_kind_of_claim_is_tried_without_its_effect_and_with_it():
    assert {claim for scenario in SCENARIOS.values() for claim in scenario.false} == set(Claim)
    assert {claim for scenario in SCENARIOS.values() for claim in scenario.true} == set(Claim)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_seeded_study_gets_its_true_claims_and_none_of_its_false_ones(name):
    scenario = SCENARIOS[name]
    results = scenario.analyse(0, name, 0)
    found = findings(results)
    made = {claim for finding in found for claim in finding.claims}
    assert set(scenario.true) <= made <= in_tables(results)
    assert not in_tables(results) & set(scenario.false)
    text = " ".join(line for f in found for line in (f.headline, *f.points))
    assert {claim for claim, words in WORDS.items() if words in text} == made & set(WORDS)
