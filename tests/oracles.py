"""The equations of docs/published.md, dense and literal, in the paper's layout: U is C x N."""

from types import SimpleNamespace

import numpy as np
from scipy.special import rel_entr, softmax, xlogy


def entropy(values):
    return -xlogy(values, values).sum()


def unit_sum(X):
    return X / X.sum(axis=1, keepdims=True)


def unit_length(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def means(X, U):
    """Eq 12."""
    return U @ X / U.sum(axis=1, keepdims=True)


def sizes(U):
    """|c|."""
    return np.maximum(np.bincount(U.argmax(axis=0), minlength=len(U)), 1)


def information_loss(X, P, n, n_rows):
    """Eq 11, C x N x K."""
    x, p, n = X[None], P[:, None], n[:, None, None]
    t = (x + n * p) / (1 + n)
    return (rel_entr(x, t) + n * rel_entr(p, t)) / n_rows


def squared_difference(X, P):
    return (X[None] - P[:, None]) ** 2


def objective(U, V, d, t_u, t_v):
    """Eq 1."""
    return np.einsum("ci,cj,cij->", U, V, d) - t_u * entropy(U) - t_v * entropy(V)


def coclustering_step(U, d, t_u, t_v, **others):
    """Eqs 8 and 7."""
    V = softmax(-np.einsum("ci,cij->cj", U, d) / t_v, axis=1)
    U = softmax(-np.einsum("cj,cij->ci", V, d) / t_u, axis=0)
    return SimpleNamespace(U=U, V=V, J=objective(U, V, d, t_u, t_v), **others)


def published(X, state, t_u, t_v):
    X = unit_sum(X)
    P, n = means(X, state.U), sizes(state.U)
    return coclustering_step(state.U, information_loss(X, P, n, len(X)), t_u, t_v, P=P, n=n)


def fcci(X, state, t_u, t_v):
    P = means(X, state.U)
    return coclustering_step(state.U, squared_difference(X, P), t_u, t_v, P=P)


def fccm(X, state, t_u, t_v):
    V = softmax(state.U @ X / t_v, axis=1)
    U = softmax(V @ X.T / t_u, axis=0)
    J = -(U * (V @ X.T)).sum() - t_u * entropy(U) - t_v * entropy(V)
    return SimpleNamespace(U=U, V=V, P=means(X, U), J=J)


def rfcc(X, state, t_u, t_v, t_r):
    V = softmax((state.U + getattr(state, "R", 1 / len(X))) @ X / t_v, axis=1)
    U, R = softmax(V @ X.T / t_u, axis=0), softmax(V @ X.T / t_r, axis=1)
    J = -((U + R) * (V @ X.T)).sum() - t_u * entropy(U) - t_v * entropy(V) - t_r * entropy(R)
    return SimpleNamespace(U=U, V=V, R=R, P=means(X, U), J=J)


def fcm(X, state, m, spherical=False):
    X = unit_length(X) if spherical else X
    P = means(X, state.U**m)
    P = unit_length(P) if spherical else P
    D = 1 - P @ X.T if spherical else squared_difference(X, P).sum(axis=2)
    U = 1 / ((D[:, None] / D[None]) ** (1 / (m - 1))).sum(axis=1)
    return SimpleNamespace(U=U, P=P, J=(U**m * D).sum())


def iterate(step, X, init, n_iter, **settings):
    """The state after each iteration, from N x C memberships."""
    states = [SimpleNamespace(U=init.T)]
    for _ in range(n_iter):
        states.append(step(X, states[-1], **settings))
    return states[1:]
