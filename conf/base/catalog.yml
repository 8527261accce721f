# Every dataset of a study. `${parameter:NAME}` is that parameter's value for this run.
#
# Stages store their results in layers 03 to 07. After a run succeeds, those with `publish` are put
# in 08_reporting together, under that name; `personal` ones never go to MLflow.

source:
  type: load_archetypes.datasets.sources.SourceDataset
  source: ${parameter:source}
  path: ${parameter:downloads}
  groups:
    demo: ${parameter:demo}
    london: ${parameter:london}
    ausnet: ${parameter:ausnet}
    goiener: ${parameter:goiener}
    reading: ${parameter:reading}
  metadata: {kedro-viz: {layer: raw}}

attribute_file:
  type: load_archetypes.datasets.sources.AttributeFileDataset
  attributes: ${parameter:attributes}
  metadata: {kedro-viz: {layer: raw}}

workspace:
  type: load_archetypes.datasets.workspace.WorkspaceDataset
  path: ${parameter:folder}/06_models
  workers: ${parameter:workers}
  scheduler: ${parameter:scheduler}
  metadata: {kedro-viz: {layer: raw}}

readings:
  type: load_archetypes.datasets.folders.ReadingsDataset
  filepath: ${parameter:folder}/03_primary/readings
  metadata: {kedro-viz: {layer: primary}}

meters:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/03_primary/meters.parquet
  metadata: {kedro-viz: {layer: primary}, publish: meters.csv, personal: true}

attributes:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/03_primary/attributes.parquet
  metadata: {kedro-viz: {layer: primary}}

features:
  type: load_archetypes.datasets.folders.FeaturesDataset
  filepath: ${parameter:folder}/04_feature/features
  metadata: {kedro-viz: {layer: feature}}

sample:
  type: load_archetypes.datasets.folders.FeaturesDataset
  filepath: ${parameter:folder}/05_model_input/sample
  metadata: {kedro-viz: {layer: model_input}}

search_trials:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/06_models/search_trials.parquet
  metadata: {kedro-viz: {layer: models}}

audit:
  type: load_archetypes.datasets.folders.AuditDataset
  filepath: ${parameter:folder}/06_models/audit
  metadata: {kedro-viz: {layer: models}}

answer:
  type: load_archetypes.datasets.folders.AnswerDataset
  filepath: ${parameter:folder}/06_models/answer.json
  metadata: {kedro-viz: {layer: models}}

assigner:
  type: load_archetypes.datasets.folders.AssignerDataset
  filepath: ${parameter:folder}/06_models/assigner
  metadata: {kedro-viz: {layer: models}, publish: model, personal: true}

assignments:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/assignments.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: assignments.csv, personal: true}

trials:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/trials.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: trials.csv}

candidates:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/candidates.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: candidates.csv}

candidate_clusters:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/candidate_clusters.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: candidate_clusters.csv}

gaps:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/gaps.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: gaps.csv}

confirmation:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/confirmation.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: confirmation.csv}

importance:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/importance.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: importance.csv}

ablation:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/ablation.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: ablation.csv}

comparison:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/comparison.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: comparison.csv}

dimensionality:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/dimensionality.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: dimensionality.csv}

distance:
  type: load_archetypes.datasets.tables.TableDataset
  filepath: ${parameter:folder}/07_model_output/distance.parquet
  metadata: {kedro-viz: {layer: model_output}, publish: distance.csv}

profiles:
  type: load_archetypes.datasets.folders.ProfilesDataset
  filepath: ${parameter:folder}/07_model_output/profiles
  metadata: {kedro-viz: {layer: model_output}}

summary:
  type: json.JSONDataset
  filepath: ${parameter:folder}/07_model_output/summary.json
  metadata: {kedro-viz: {layer: reporting}, publish: summary.json}

profile_files:
  type: load_archetypes.datasets.folders.FilesDataset
  filepath: ${parameter:folder}/07_model_output/files/profiles
  metadata: {kedro-viz: {layer: reporting}, publish: .}

workbook:
  type: load_archetypes.datasets.folders.FilesDataset
  filepath: ${parameter:folder}/07_model_output/files/workbook
  metadata: {kedro-viz: {layer: reporting}, publish: ., personal: true}

attribute_tables:
  type: load_archetypes.datasets.folders.FilesDataset
  filepath: ${parameter:folder}/07_model_output/files/attributes
  metadata: {kedro-viz: {layer: reporting}, publish: ., personal: true}

report:
  type: load_archetypes.datasets.folders.FilesDataset
  filepath: ${parameter:folder}/07_model_output/files/report
  metadata: {kedro-viz: {layer: reporting}, publish: .}

daily_curves:
  type: plotly.JSONDataset
  filepath: ${parameter:folder}/07_model_output/figures/daily_curves.json
  metadata: {kedro-viz: {layer: reporting}}

seasonal_curves:
  type: plotly.JSONDataset
  filepath: ${parameter:folder}/07_model_output/figures/seasonal_curves.json
  metadata: {kedro-viz: {layer: reporting}}

diversity_curves:
  type: plotly.JSONDataset
  filepath: ${parameter:folder}/07_model_output/figures/diversity_curves.json
  metadata: {kedro-viz: {layer: reporting}}

pareto_front:
  type: plotly.JSONDataset
  filepath: ${parameter:folder}/07_model_output/figures/pareto_front.json
  metadata: {kedro-viz: {layer: reporting}}
