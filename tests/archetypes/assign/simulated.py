"""Simulated studies and meters for the tests of labelling."""

import numpy as np

from load_archetypes.archetypes.assign.model import Assigner
from load_archetypes.archetypes.assign.population import label_population
from load_archetypes.archetypes.assign.source import assign_source
from load_archetypes.features.extract import extract_features
from load_archetypes.features.parameters import FeatureParameters
from load_archetypes.meters.ingest import ingest
from load_archetypes.meters.parameters import QualityParameters
from load_archetypes.meters.sources.simulate import SHARES, DemoParameters, DemoSource
from load_archetypes.support.workers import Workers

NAMES = dict(enumerate(SHARES, 1))
STUDY = DemoSource(DemoParameters(meters=250))


def featured(source, folder):
    readings = ingest(source, folder)
    return readings, extract_features(readings, FeatureParameters(), Workers(1))


def planted_clusters(source):
    numbers = {name: number for number, name in NAMES.items()}
    return source.planted().map(numbers).dropna().astype(int)


def unseen(**parameters):
    """Ids, starts and kWh of simulated meters that the study did not see."""
    chunks = list(DemoSource(DemoParameters(**{"meters": 8, "seed": 1} | parameters)).chunks())
    ids = [meter for chunk in chunks for meter in chunk.meter_ids]
    return ids, chunks[0].stamps, np.vstack([chunk.values for chunk in chunks])


def assign(folder, source, **options):
    table, _ = assign_source(folder, source, QualityParameters(), Workers(1), **options)
    return table.set_index("meter_id")


def fitted(study, recipe, labels, refits=()):
    """The assigner of a study's readings and features, and its table of assignments."""
    readings, features = study
    names = {number: NAMES.get(number, str(number)) for number in labels.unique()}
    assigner = Assigner.fit(features, recipe, labels, refits, names, 0, readings, Workers(1))
    assigner, table = label_population(assigner, readings, Workers(1))
    return assigner, table.set_index("meter_id")
