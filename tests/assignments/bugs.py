"""One realistic slip each, as changes to the reference solution's text.

Each has the first stage that must lose marks, and a part of that stage that must be among them.
"""

FIRST = {
    "a time limit is an ending": (
        ("probes", "time limit"),
        ("jnp.where(terminated, 0.0", "jnp.where(terminated | truncated, 0.0"),
    ),
    "the target is built from the standardised advantage": (
        ("probes", "value"),
        ("(value - target)", "(value - rollout.value - advantage)"),
    ),
    "later errors fade by lambda alone": (
        ("probes", "lambda"),
        ("settings.discount * settings.gae_lambda", "settings.gae_lambda"),
    ),
    "the ratio is upside down": (
        ("probes", "policy"),
        (
            "log_prob_of(logits, rollout.action) - rollout.log_prob",
            "rollout.log_prob - log_prob_of(logits, rollout.action)",
        ),
    ),
    "the entropy is a cost": (
        ("probes", "entropy"),
        ("- settings.entropy", "+ settings.entropy"),
    ),
    "the old probabilities are computed again": (
        ("probes", "clip"),
        ("- rollout.log_prob)", "- jax.lax.stop_gradient(log_prob_of(logits, rollout.action)))"),
    ),
    "the clipped loss has no minimum": (
        ("probes", "minimum"),
        ("jnp.minimum(ratio * advantage, clipped * advantage)", "(clipped * advantage)"),
    ),
    "the environments start again at each update": (
        ("CartPole", "long episodes"),
        ("(*learner, after)", "(*learner, before)"),
    ),
    "the replay clears on the last step": (
        ("memory", "clearing and replay"),
        ("row.observation, row.first", "row.observation, row.last"),
    ),
    "the replay starts from an empty memory": (
        ("memory", "clearing and replay"),
        ("scan(replay, start,", "scan(replay, jnp.zeros_like(start),"),
    ),
    "no gradient passes through the memory": (
        ("memory", "gradient through time"),
        ("return memory, (logits, value)", "return jax.lax.stop_gradient(memory), (logits, value)"),
    ),
}

ORACLES_FIRST = """\
    tables, scores = generation(None, key)
    later = jax.lax.scan(generation, tables, jax.random.split(key, generations - 1))[1]
    return jnp.vstack([scores, later])"""

SECOND = {
    "the score is the return": (
        ("probes", "a life"),
        ("in_last_trial & (reward > 0)", "in_last_trial * reward"),
    ),
    "members share a key": (
        ("probes", "luck"),
        (
            "live(key, env, params, network, weights))(keys)",
            "live(keys[0], env, params, network, weights))(keys)",
        ),
    ),
    "generation 1 keeps the oracles": (
        ("probes", "first advisers"),
        (
            "    return jax.lax.scan(generation, guessers, jax.random.split(key, generations))[1]",
            ORACLES_FIRST,
        ),
    ),
    "the elder is kept at the end of its life": (
        ("probes", "elders"),
        ("in_last_trial & (state.position == 0)", "in_last_trial"),
    ),
    "the elder's first observation is made up": (
        ("probes", "elders"),
        ("[elder.observation,", "[jnp.zeros_like(elder.observation).at[env.symbols].set(1),"),
    ),
    "the elder's table holds logits": (
        ("probes", "elders"),
        ("jax.nn.softmax(logits)", "logits"),
    ),
    "the elder is shown no reward": (
        ("probes", "walking in step"),
        ("env.symbols + 1].set(1)", "env.symbols + 1].set(0)"),
    ),
    "the best elder is first": (
        ("probes", "order"),
        ("argsort(scores)", "argsort(-scores)"),
    ),
    "the teachers are perfect": (
        ("learner", "alone"),
        ("oracle_prob=0.4", "oracle_prob=1.0"),
    ),
    "the teachers are never seen": (
        ("learner", "watching"),
        ("visibility=1.0", "visibility=0.0"),
    ),
}
