"""Gather the evidence about shortlisted clusterings: the cheap audit first, then refits."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np

from load_archetypes.study.audit_jobs import ChapterJob, RefitJob, WeighJob
from load_archetypes.study.audit_parameters import AuditParameters
from load_archetypes.study.evaluate import Evaluator
from load_archetypes.study.evaluation import Evaluation
from load_archetypes.validation.refit import OTHER_SEEDS, half_splits
from load_archetypes.validation.use import Fold
from load_archetypes.validation.verdict import (
    GAP_LEVEL,
    GAP_LEVEL_AFTER_SEARCH,
    PASSING,
    Evidence,
)


@dataclass(frozen=True)
class Finding:
    """All that the audit learnt of one clustering. `refit` is None if it failed before that."""

    evaluation: Evaluation
    chapter: Evidence
    prediction_strength_sd: float
    refit: Evidence | None = None
    shares: dict[str, float] = field(default_factory=dict)
    seed_ari: float = nan

    @property
    def evidence(self) -> Evidence:
        """The evidence that the verdict rests on."""
        return self.refit or self.chapter


def investigate(
    evaluator: Evaluator,
    evaluations: Sequence[Evaluation],
    parameters: AuditParameters,
    seed: int,
    searched: bool,
) -> list[Finding]:
    """A finding for each evaluation. After a search, only what passes the chapter is refitted."""
    level = GAP_LEVEL_AFTER_SEARCH if searched else GAP_LEVEL
    findings = _chapter_audit(evaluator, evaluations, parameters, level)
    worth_it = [n for n, f in enumerate(findings) if not searched or f.chapter.verdict in PASSING]
    chosen = [evaluations[number] for number in worth_it]
    features = evaluator.features
    week_curves = features.week_curves()
    refits = refit_halves(evaluator, chosen, parameters.halvings, seed)
    jobs = [
        WeighJob(e.labels, folds, features.gap_space(e.recipe.feature_set), week_curves, level)
        for e, folds in zip(chosen, refits, strict=True)
    ]
    weighed = list(evaluator.workers.map(WeighJob.run, jobs))
    agreements = _seed_agreements(evaluator, chosen, seed)
    for number, (refit, shares), seed_ari in zip(worth_it, weighed, agreements, strict=True):
        findings[number] = replace(findings[number], refit=refit, shares=shares, seed_ari=seed_ari)
    return findings


def _chapter_audit(
    evaluator: Evaluator,
    evaluations: Sequence[Evaluation],
    parameters: AuditParameters,
    level: float,
) -> list[Finding]:
    jobs = [
        ChapterJob(
            e,
            evaluator.embedding(e.recipe, e.seed),
            evaluator.features.gap_space(e.recipe.feature_set) if e.recipe.merge_to else None,
            parameters,
        )
        for e in evaluations
    ]
    results = evaluator.workers.map(ChapterJob.run, jobs)
    return [
        Finding(
            e,
            Evidence(np.bincount(e.labels), float(strengths.mean()), stability, {}, level),
            float(strengths.std(ddof=1)),
        )
        for e, (strengths, stability) in zip(evaluations, results, strict=True)
    ]


def refit_halves(
    evaluator: Evaluator, evaluations: list[Evaluation], halvings: int, seed: int
) -> list[list[Fold | None]]:
    """Each evaluation's folds. Recipes with the same embedding share its half-size fits."""
    features = evaluator.features
    sharing: dict[Hashable, list[int]] = defaultdict(list)
    for number, evaluation in enumerate(evaluations):
        sharing[evaluation.recipe.embedding_key].append(number)
    splits = half_splits(len(features), halvings, seed)
    seeds = np.random.default_rng(seed).integers(2**31, size=len(splits)).tolist()
    owners, jobs = [], []
    for numbers in sharing.values():
        recipes = [evaluations[number].recipe for number in numbers]
        frame = features.frame(recipes[0].feature_set).reset_index(drop=True)
        gap_space = features.gap_space(recipes[0].feature_set)
        for split, half_seed in zip(splits, seeds, strict=True):
            owners.append(numbers)
            jobs.append(RefitJob(recipes, frame, gap_space, split, half_seed))
    folds: list[list[Fold | None]] = [[] for _ in evaluations]
    for numbers, fitted in zip(owners, evaluator.workers.map(RefitJob.run, jobs), strict=True):
        for number, fold in zip(numbers, fitted, strict=True):
            folds[number].append(fold)
    return folds


def _seed_agreements(evaluator: Evaluator, evaluations: list[Evaluation], seed: int) -> list[float]:
    """The mean adjusted Rand index against the same recipe under other seeds; 0 for a failure."""
    runs = [(e.recipe, seed + step) for e in evaluations for step in range(1, OTHER_SEEDS + 1)]
    again = iter(evaluator.evaluate_runs(runs))
    return [
        float(np.nan_to_num([next(again).agreement(e.labels) for _ in range(OTHER_SEEDS)]).mean())
        for e in evaluations
    ]
