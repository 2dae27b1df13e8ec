"""Each library's way to make each call. A call starts from the case's own form of the data."""

import copy
import logging
from functools import partial
from itertools import chain

import jax
import librosa
import numpy as np
from dynamax import hidden_markov_model as dynamax
from jax import numpy as jnp

import hmmbook as hb

jax.config.update("jax_enable_x64", True)
logging.getLogger("hmmlearn").setLevel(logging.ERROR)
ITERATIONS = 4


def ours(case):
    model, data = case.model, case.data
    calls = {
        "likelihood": lambda: model.log_likelihood(data[0]),
        "Viterbi": lambda: model.viterbi(data[0]).indices,
        "posterior": lambda: model.posterior(data[0]).values,
        "fit": lambda: (
            hb.fit(model, data, ITERATIONS, tolerance=0, progress=False).model.transitions
        ),
        "sample": lambda: model.sample(case.lengths.sum()).observations,
    }
    if case.sequences > 1:
        calls["likelihood"] = lambda: model.log_likelihoods(data).sum()
        calls["Viterbi"] = lambda: model.viterbi_indices(data)
        calls["posterior"] = lambda: model.posterior_values(data)
    return calls


def _encoder(case):
    """Return the quickest way that we know to give a peer its one array."""
    data, alphabet = case.data, case.model.alphabet
    if case.given_as == "text":
        codes = np.zeros(128, dtype=int)
        codes[list(map(ord, alphabet))] = range(len(alphabet))
        return lambda: codes.take(np.frombuffer("".join(data).encode(), np.uint8))
    if case.given_as == "labels":
        encode = case.model.parameters.encoder.encode  # as quick as ours
        return lambda: encode(list(chain.from_iterable(data)) if len(data) > 1 else data[0])
    if case.batch == "array":
        return lambda: data.reshape(-1, *data.shape[2:])
    return lambda: np.concatenate(data) if len(data) > 1 else data[0]


def hmmlearn(case, implementation):
    peer, encode = hb.to_hmmlearn(case.model), _encoder(case)
    peer.set_params(implementation=implementation, n_iter=ITERATIONS, tol=-np.inf)
    if isinstance(case.model.emissions, hb.Gaussian):
        peer.set_params(covars_prior=0, min_covar=0)

    def given():
        return encode().reshape(case.lengths.sum(), -1), case.lengths

    calls = {
        "likelihood": lambda: peer.score(*given()),
        "posterior": lambda: peer.predict_proba(*given()),
        "fit": lambda: copy.deepcopy(peer).fit(*given()).transmat_,
    }
    if implementation == "log":  # these two are the same in both
        calls["Viterbi"] = lambda: peer.decode(*given())[1]
        # It samples in a Python loop, so a part is timed and scaled up.
        calls["sample"] = (lambda: peer.sample(2_000), case.length * case.sequences / 2_000)
    return calls


def _jax_emissions(model):
    """Return functions for log b (T, N) and for drawing, with the least work for each family."""
    emissions = model.emissions
    if isinstance(emissions, hb.Poisson):
        rates = jnp.array(emissions.rates)
        return (lambda x: jax.scipy.stats.poisson.logpmf(x[:, None], rates)), dynamax.PoissonHMM
    if not isinstance(emissions, hb.Gaussian):
        logs = jnp.log(emissions.T)
        return (lambda x: logs[x]), dynamax.CategoricalHMM
    means = jnp.array(emissions.means).reshape(len(emissions), -1)
    if emissions.covariances.ndim == 3:
        density = jax.vmap(jax.scipy.stats.multivariate_normal.logpdf, (None, 0, 0), 1)
        return (lambda x: density(x, means, emissions.matrices)), dynamax.GaussianHMM
    scales = jnp.sqrt(emissions.covariances).reshape(means.shape)
    density = jax.scipy.stats.norm.logpdf
    return (
        lambda x: density(x.reshape(len(x), 1, -1), means, scales).sum(2)
    ), dynamax.DiagonalGaussianHMM


def _dynamax_model(case, kind):
    model, n, emissions = case.model, case.states, case.model.emissions
    priors = {
        "initial_probs_concentration": 1.0 + 1e-9,
        "transition_matrix_concentration": 1.0 + 1e-9,
    }
    tables = {
        "initial_probs": jnp.array(model.start),
        "transition_matrix": jnp.array(model.transitions),
    }
    if kind is dynamax.CategoricalHMM:
        peer = kind(n, 1, case.size, emission_prior_concentration=1.0 + 1e-9, **priors)
        tables["emission_probs"] = jnp.array(emissions)[:, None]
    elif kind is dynamax.PoissonHMM:
        peer, tables["emission_rates"] = kind(n, 1, **priors), jnp.array(emissions.rates)[:, None]
    else:
        peer = kind(n, emissions.dimensions, **priors)
        tables["emission_means"] = jnp.array(emissions.means).reshape(n, -1)
        if kind is dynamax.GaussianHMM:
            tables["emission_covariances"] = jnp.array(emissions.matrices)
        else:
            tables["emission_scale_diags"] = jnp.sqrt(emissions.covariances).reshape(n, -1)
    return peer, *peer.initialize(jax.random.PRNGKey(0), **tables)


def dynamax_calls(case):
    model, encode = case.model, _encoder(case)
    log_emissions, kind = _jax_emissions(model)
    start, moves = jnp.array(model.start), jnp.array(model.transitions)

    def padded(run):
        """It needs one length. Past a sequence's end, nothing is seen and no state is left."""
        steps, stay = jnp.arange(case.lengths.max()), jnp.eye(case.states)

        def one(x, length):
            logs = jnp.where(steps[:, None] < length, log_emissions(x), 0)
            if run is not dynamax.hmm_posterior_mode:  # rows sum to 1, so the moves may go on
                return run(start, moves, logs)
            return run(start, None, logs, lambda t: jnp.where(t + 1 < length, moves, stay))

        compiled = jax.jit(jax.vmap(one))

        def call():
            x, lengths = encode(), np.fromiter(map(len, case.data), int)
            real = np.arange(len(steps)) < lengths[:, None]
            block = np.zeros(real.shape + x.shape[1:], x.dtype)
            block[real] = x
            return np.asarray(compiled(block, lengths))

        return call

    def batched(run):
        if case.batch == "ragged":
            return padded(run)

        def one(x):
            return run(start, moves, log_emissions(x))

        compiled = jax.jit(jax.vmap(one) if case.sequences > 1 else one)
        shape = (case.sequences, case.length) if case.sequences > 1 else (case.length,)
        return lambda: np.asarray(compiled((x := encode()).reshape(*shape, *x.shape[1:])))

    likelihoods = batched(lambda *given: dynamax.hmm_filter(*given).marginal_loglik)
    peer, parameters, properties = _dynamax_model(case, kind)

    @jax.jit
    def iteration(now, batch):
        statistics, _ = jax.vmap(partial(peer.e_step, now))(batch, None)
        return peer.m_step(
            now, properties, statistics, peer.initialize_m_step_state(now, properties)
        )[0]

    def fit():
        now, batch = parameters, encode().reshape(case.sequences, case.length, -1)
        for _ in range(ITERATIONS):
            now = iteration(now, batch)
        return np.asarray(now.transitions.transition_matrix)

    steps = min(case.length * case.sequences, 20_000, 20_000_000 // case.size)
    draw = jax.jit(partial(peer.sample, num_timesteps=steps))
    calls = {
        "likelihood": lambda: likelihoods().sum(),
        "Viterbi": batched(dynamax.hmm_posterior_mode),
        "posterior": batched(lambda *given: dynamax.hmm_smoother(*given).smoothed_probs),
        "sample": (
            lambda: np.asarray(draw(parameters, jax.random.PRNGKey(0))[1]),
            case.length * case.sequences / steps,
        ),
    }
    # Its E step takes one length, and builds a one-hot table that a large alphabet makes too big.
    cells = case.size * case.lengths.sum() * (case.states if case.sequences > 1 else 1)
    trains = cells < 2e8 and case.batch != "ragged"
    return calls | ({"fit": fit} if trains else {})


def librosa_calls(case):
    model, encode = case.model, _encoder(case)
    if case.emissions != "categorical" or case.batch == "ragged":  # it offers neither
        return {}

    def viterbi():
        chances = model.emissions[:, encode().reshape(case.sequences, case.length)].swapaxes(0, 1)
        return librosa.sequence.viterbi(
            chances if case.sequences > 1 else chances[0], model.transitions, p_init=model.start
        )

    return {"Viterbi": viterbi}


PEERS = {
    "hmmlearn scaling": partial(hmmlearn, implementation="scaling"),
    "hmmlearn log": partial(hmmlearn, implementation="log"),
    "dynamax": dynamax_calls,
    "librosa": librosa_calls,
}
