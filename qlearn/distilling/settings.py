"""The constants of distilling, chosen on Gymnasium's classic controls, LunarLander and MiniGrid."""

from dataclasses import dataclass

# Extraction

SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 96, 128)
"""The rule budgets tried. Each small one matters to a reader; large ones do not."""
ROUNDS = 6
"""Of DAgger for each size. Later rounds seldom gave a better student."""
DISCRETE_ROUNDS = 2
"""Discrete states are soon all seen."""
SAMPLE = 4000
"""States for one extraction, which then takes a fraction of a second."""
EVEN_SHARE = 0.1
"""Of the mean cost, added to each state's, so that none is beneath notice."""
PRICES = (0.002, 0.01, 0.002, 0.02, 0.0, 0.005)
"""By round, the share of the sample that a rule or a condition must fix. No one value suits all."""
FULL_PRICE_SIZE = 4
"""Larger budgets are there to fix rare cases, so their price falls with the square of the size."""
WORK = 0.05, 0.01, 0.3
"""The share of a normal search: at least, more for each rule, and at most. There are many."""

# Choosing

TRAINING_SEEDS = 0, 2**28
CHOOSING_SEEDS = 2**28, 2**29
"""The report's seeds lie above both."""
FIRST_EPISODES = 20
"""They show how long an episode is."""
CHECKING_STEPS = 30_000
"""A check takes about so many steps: short episodes are cheap, so more catch rare failures."""
CHECKING_EPISODES = 100, 1000
"""At least and at most."""
REPEATED_EPISODES = 25
"""Where every episode is the same one."""
ROLLOUT_EPISODES = 5
CHECKS_PER_ROLLOUT = 20
"""A student's own rollouts only gather states, so they take this part of a check."""
HORIZON = 4
"""Those rollouts end at so many times the teacher's longest episode; the rest would be circles."""
FIRST_BATCH = 10
"""Episodes of a check; batches then double."""
HOPELESS_MARGINS = 1.3
"""A check stops once the target is so many 95% margins away: a one-sided 99.5%."""
FINALISTS = 3
"""The best of many on a few episodes is often just lucky, so these play again."""
CHECKS_PER_PLAY_OFF = 5
"""To choose what to tune, they play this part of a check. So does a teacher with ties."""
FIDELITY_STATES = 20_000
"""Enough for a tenth of a percent to mean something."""

# A budget of steps

TEACHER_SHARE = 0.05
"""For the teacher's episodes. A student's check costs as much, and there are several."""
SPARE_CHECKS = 3
"""Sizes are left out so that the steps will still last for so many checks."""
REPORT_SHARE = 0.2
"""Kept back for the report, unless that needs less."""
FIRST_EPISODE_SHARE = 1 / 4
"""A student must play once too, and then both again for the report."""

# Near ties and continuous actions

COARSENING_SHARE = 0.25
"""Of the steps that are left, the most that choosing the ties or the levels may take."""

LEVELS = (2, 3, 5, 7, 9)
"""Tried for each number of an action. Odd counts have a level in the middle, often "off"."""
MOST_LEVELS = 32
"""Of the combinations of levels, those that the teacher uses most. Each needs a rule."""
LEVEL_GRAIN = 0.1
"""Levels are rounded to this share of the gap between two."""

# Tuning on the return


@dataclass(frozen=True)
class Effort:
    steps: int
    """For all tuning."""
    run_steps: int
    """For one run of CMA-ES."""
    patience: int
    """A run ends after so many legs without a better return. Asking for a better pace than that
    ended LunarLander's runs too early: they stand still for long, and then gain much."""
    starts: int = 1
    """Of so many students, fused rules are tuned. Play-offs grow by the same factor."""
    endless: bool = False
    """Whether tuning goes on once the teacher's return is assured."""


EFFORTS = {
    "quick": Effort(500_000, 200_000, 2),
    "normal": Effort(4_500_000, 1_800_000, 4),
    "thorough": Effort(18_000_000, 4_000_000, 5, starts=2, endless=True),
}
BRIEF_SHARE = 0.2
BRIEF_PATIENCE = 2
"""Rules that can be fused are first tuned as they are: this share of a run, with this patience."""
PROMISING = 0.5
"""A size is tuned once its rules get this far from the best constant action to the target."""
MOST_PARAMETERS = 80
"""More would need more generations than there are steps for."""
LEG = 4
"""Generations whose returns are pooled to see whether there is progress."""
SIGMA = 0.3
"""The first step size. Smaller steps drown in the noise of the returns."""
SMOOTHING = 0.35
"""The newest mean's share in the centre. Each mean alone jitters with the luck of its seeds."""
POPULATION = 8, 40
POPULATION_PER_PARAMETER = 2
"""Well above CMA-ES's default: against noise, more candidates did more than more episodes."""
CANDIDATE_EPISODES = 2
GROWTH = 24
"""Candidates come to differ less, so after each so many generations they play as many more."""
SCREENED_SHARE = 0.4
"""The centre's episodes, from which the candidates' are picked, as a share of all theirs."""
HARDNESS = 8
"""The power that bends evenly spread ranks towards the centre's worst episodes."""
SHORT_EPISODE = 100
MOST_REPEATS = 16
"""Episodes of fewer steps say less and cost less, so there are up to so many times more."""
FEWEST_GENERATIONS = 10
"""Under a tight budget the population shrinks until so many fit."""
SLIGHT_LOSS = 0.01
"""The share of the return that all dropped terms together may cost."""

# Sums

MOST_OPERANDS = 8
"""Of a fused sum: a longer one is no longer read."""
NEAR_SHARE = 0.25
"""Of the states, those that count as near a boundary."""
COLLINEAR = 0.01
"""Sensors that vary less than this together do not stand in for a dropped one."""
COEFFICIENT_GRAIN = 0.15
BOUND_GRAIN = 0.05
"""Numbers are rounded to a power of ten of at most this share of a state's usual distance."""

# Processes

SECONDS_ALONE = 3.0
"""Starting the other processes takes about a second, so short jobs do without."""
TASKS_PER_JOB = 3
"""Episodes differ in length, so a process that is done early takes another task."""
