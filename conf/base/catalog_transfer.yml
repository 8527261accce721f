# The transfer stage: a copy of ingestion and features for each population that it can visit.

passing_answers:
  type: json.JSONDataset
  filepath: ${parameter:folder}/06_models/passing_answers.json
  metadata: {kedro-viz: {layer: models}}

transfer:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/transfer.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}, publish: transfer.csv}

transfer_ablation:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/transfer_ablation.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: transfer_ablation.csv}

london.source:
  type: load_archetypes.datasets.sources.SourceDataset
  source: london
  path: ${parameter:downloads}
  groups:
    london: ${parameter:london}
  metadata: {kedro-viz: {layer: raw}}

london.readings:
  type: load_archetypes.datasets.folders.ReadingsDataset
  filepath: ${parameter:folder}/03_primary/transfer/london
  metadata: {kedro-viz: {layer: primary}}

london.features:
  type: load_archetypes.datasets.folders.FeaturesDataset
  filepath: ${parameter:folder}/04_feature/transfer/london
  metadata: {kedro-viz: {layer: feature}}

london.transfer:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer/london.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

london.transfer_ablation:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer_ablation/london.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

ausnet.source:
  type: load_archetypes.datasets.sources.SourceDataset
  source: ausnet
  path: ${parameter:downloads}
  groups:
    ausnet: ${parameter:ausnet}
  metadata: {kedro-viz: {layer: raw}}

ausnet.readings:
  type: load_archetypes.datasets.folders.ReadingsDataset
  filepath: ${parameter:folder}/03_primary/transfer/ausnet
  metadata: {kedro-viz: {layer: primary}}

ausnet.features:
  type: load_archetypes.datasets.folders.FeaturesDataset
  filepath: ${parameter:folder}/04_feature/transfer/ausnet
  metadata: {kedro-viz: {layer: feature}}

ausnet.transfer:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer/ausnet.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

ausnet.transfer_ablation:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer_ablation/ausnet.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

goiener.source:
  type: load_archetypes.datasets.sources.SourceDataset
  source: goiener
  path: ${parameter:downloads}
  groups:
    goiener: ${parameter:goiener}
  metadata: {kedro-viz: {layer: raw}}

goiener.readings:
  type: load_archetypes.datasets.folders.ReadingsDataset
  filepath: ${parameter:folder}/03_primary/transfer/goiener
  metadata: {kedro-viz: {layer: primary}}

goiener.features:
  type: load_archetypes.datasets.folders.FeaturesDataset
  filepath: ${parameter:folder}/04_feature/transfer/goiener
  metadata: {kedro-viz: {layer: feature}}

goiener.transfer:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer/goiener.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

goiener.transfer_ablation:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer_ablation/goiener.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

simulated.source:
  type: load_archetypes.datasets.sources.SourceDataset
  source: demo
  groups:
    demo: ${parameter:transfer.simulated}
  metadata: {kedro-viz: {layer: raw}}

simulated.readings:
  type: load_archetypes.datasets.folders.ReadingsDataset
  filepath: ${parameter:folder}/03_primary/transfer/simulated
  metadata: {kedro-viz: {layer: primary}}

simulated.features:
  type: load_archetypes.datasets.folders.FeaturesDataset
  filepath: ${parameter:folder}/04_feature/transfer/simulated
  metadata: {kedro-viz: {layer: feature}}

simulated.transfer:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer/simulated.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

simulated.transfer_ablation:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer_ablation/simulated.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

files.source:
  type: load_archetypes.datasets.sources.SourceDataset
  source: ${parameter:transfer.source}
  groups:
    reading: ${parameter:transfer.reading}
  metadata: {kedro-viz: {layer: raw}}

files.readings:
  type: load_archetypes.datasets.folders.ReadingsDataset
  filepath: ${parameter:folder}/03_primary/transfer/files
  metadata: {kedro-viz: {layer: primary}}

files.features:
  type: load_archetypes.datasets.folders.FeaturesDataset
  filepath: ${parameter:folder}/04_feature/transfer/files
  metadata: {kedro-viz: {layer: feature}}

files.transfer:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer/files.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}

files.transfer_ablation:
  type: load_archetypes.datasets.tables.TransfersDataset
  filepath: ${parameter:folder}/07_model_output/transfer_ablation/files.parquet
  optional: true
  metadata: {kedro-viz: {layer: model_output}}
