"""The book's search, with the words that a student would type."""

import pytest

pytestmark = pytest.mark.browser

# The search page's own function, without its slow drawing of one result at a time.
RESULTS = """(words) => Search._performSearch(...Search._parseQuery(words))
  .map(([page, , anchor]) => page + anchor)"""
ENTRIES = {
    "A2C": "actor-critic",
    "ablation": "control",
    "advisor": "adviser",
    "Bayes' theorem": "bayes-rule",
    "BPTT": "backpropagation-through-time",
    "burn-in": "burn-in",
    "discount factor": "discount",
    "ELBO": "evidence-lower-bound",
    "entropy bonus": "entropy",
    "epsilon": "clip",
    "error bar": "confidence-interval",
    "experience replay": "replay",
    "gamma": "discount",
    "ICL": "in-context",
    "Kullback-Leibler": "kl-divergence",
    "KV cache": "transformer",
    "lambda": "gae",
    "lambda return": "lambda-return",
    "meta-RL": "meta-learning",
    "multi-armed bandit": "bandit",
    "off-policy": "on-policy",
    "oracle probability": "oracle-probability",
    "PRNG": "random-key",
    "Q-value": "action-value",
    "reward-to-go": "return",
    "RL2": "rl2",
    "RNN": "recurrent-network",
    "RSSM": "state-space-model",
    "SGD": "gradient-ascent",
    "target network": "target-critic",
    "TD error": "temporal-difference-error",
    "theta": "policy",
    "TSP": "tour",
}
SPELLINGS = {
    "advisors": "advisers",
    "behavior cloning": "behaviour cloning",
    "generalized advantage estimation": "generalised advantage estimation",
    "nearest neighbor": "nearest neighbour",
    "optimizer": "optimiser",
    "proximal policy optimization": "proximal policy optimisation",
    "regularization": "regularisation",
    "traveling salesman": "travelling salesman",
}


def test_a_term_is_found_by_its_other_names_and_spellings(visit):
    page = visit("search")
    for words, entry in ENTRIES.items():
        assert f"glossary#{entry}" in page.evaluate(RESULTS, words), words
    for american, british in SPELLINGS.items():
        pages = {x for x in page.evaluate(RESULTS, british) if "#" not in x}
        assert pages and pages <= set(page.evaluate(RESULTS, american)), american
    for words in ("step size", "horizon", "resize", "prize"):
        assert page.evaluate("(words) => splitQuery(words)", words) == words.split()


def test_a_search_finds_no_solutions(visit):
    page = visit("search")
    page.goto(f"{page.url}?q=entropy")
    page.get_by_text("Search finished").wait_for()
    links = page.eval_on_selector_all("ul.search a", "all => all.map(a => a.getAttribute('href'))")
    assert {link.split("/")[0] for link in links if "/" in link} == {
        "chapters",
        "course",
        "exercises",
    }
    assert not any("exam-scheme" in link for link in links)
