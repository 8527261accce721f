named_recipes:
  # The recipe that the chapter settles on. It gives no settings for PaCMAP, so they are the defaults.
  chapter:
    feature_set: shape
    scaler: robust
    reducer: pacmap
    clusterer: gmm
    k: 2
