"""The constants of distilling, chosen on CartPole, MountainCar, Acrobot and LunarLander."""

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

FIRST_EPISODES = 20
"""They show how long an episode is."""
CHECKING_STEPS = 30_000
"""A check takes about so many steps: short episodes are cheap, so more catch rare failures."""
CHECKING_EPISODES = 100, 1000
"""At least and at most."""
REPEATED_EPISODES = 25
"""Where every episode is the same one."""
CHECKS_PER_ROLLOUT = 20
"""A student's own rollouts only gather states, so they take this part of a check."""
FIRST_BATCH = 10
"""Episodes of a check; batches then double."""
HOPELESS_MARGINS = 1.3
"""A check stops once the target is so many 95% margins away: a one-sided 99.5%."""

CLIMBING_STEPS = 80_000
"""For moving one student's thresholds: a few seconds."""
CLIMBING_EPISODES = 3, 12
"""Most changes do worse on the first few seeds already; the others get all."""
VARIATION_STEPS = 100
"""Varying a student costs about so many steps."""
STEP_SIZES = (0.03, 0.1, 0.3)
"""Of a sensor's spread. Small steps refine, and large ones leave a plateau."""
