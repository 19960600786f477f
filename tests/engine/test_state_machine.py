import pytest
from hypothesis import HealthCheck, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.histories import MODELS, draw_batch, draw_options, draw_record, draw_shape
from tests.judge import ALGORITHMS, Judge

RANDOMS = st.randoms(use_true_random=False)


class History(RuleBasedStateMachine):
    def __init__(self, model, algorithm):
        super().__init__()
        self.model, self.algorithm, self.now = model, algorithm, 0

    @initialize(random=st.randoms(use_true_random=True))
    def start(self, random):
        self.shape = draw_shape(random, self.model)
        options = draw_options(random, self.shape) | {"algorithm": self.algorithm}
        note(f"options = {options}")
        self.judge = Judge(self.model, options)
        self.apply(draw_batch(random, self.shape, self.now, most_records=12))

    @rule(random=RANDOMS)
    def one_record(self, random):
        self.apply({"sequences": [draw_record(random, self.shape, self.now)]})

    @rule(random=RANDOMS, count=st.integers(1, 2))
    def batches(self, random, count):
        for _ in range(count):
            self.apply(draw_batch(random, self.shape, self.now))

    @rule(place=st.integers(0, 20))
    def delete(self, place):
        ids = list(self.judge.reference.sequences) or ["unknown"]
        self.apply({"delete": [ids[place % len(ids)]]})

    @rule()
    def restart(self):
        self.judge.restart()

    @invariant()
    def equals_mining_from_scratch(self):
        self.judge.check()

    def apply(self, batch):
        note(f"batch = {batch}")
        self.judge.apply(batch)
        self.now += 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("model", MODELS)
def test_patterns_and_boundary_are_exact_after_every_step(model, algorithm):
    @seed(10 * MODELS.index(model) + ALGORITHMS.index(algorithm))
    def machine():
        return History(model, algorithm)

    run_state_machine_as_test(
        machine,
        settings=settings(
            max_examples=15 if model == "certain" else 6,
            stateful_step_count=12,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
