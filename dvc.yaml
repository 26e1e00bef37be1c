# padflow adds the `deps` and `params` that its stages need, sets `always_changed`, and leaves the rest alone.
# `dvc push` uploads faces and names: the features are summaries and head crops, which show faces, and the tables
# name the subjects. Give the remote the same protection as the videos.
# persist: true   the store, not DVC, decides which video is recomputed
# push: false     variant videos, thumbnails and the gallery stay on this machine
# .padflow/versions links to the installed padflow's version numbers, so an upgrade makes the stages stale.
stages:
  ingest:
    cmd: padflow ingest
    deps:
    - data
    params:
    - seed
    - datasets
    - ingest
    - protocols
    - features.detector
    - received
    outs:
    - store/manifest:
        persist: true
    - store/thumbnails:
        persist: true
        push: false
    - store/splits.csv:
        persist: true
    - .padflow/versions:
        persist: true
        cache: false
    meta:
      padflow_deps:
      - data
  variants:
    cmd: padflow variants
    deps:
    - store/manifest
    - .padflow/versions
    params:
    - seed
    - ingest
    - variants
    - features.detector
    outs:
    - store/variants:
        persist: true
    - store/clips:
        persist: true
        push: false
  features:
    cmd: padflow features
    deps:
    - store/variants
    - .padflow/versions
    params:
    - seed
    - ingest
    - features
    - models
    outs:
    - store/features:
        persist: true
  train:
    cmd: padflow train
    deps:
    - store/manifest
    - store/features
    - .padflow/versions
    params:
    - seed
    - variants
    - models
    - training
    outs:
    - store/models:
        persist: true
  evaluate:
    cmd: padflow evaluate
    deps:
    - store/manifest
    - store/features
    - store/models
    - .padflow/versions
    params:
    - seed
    - variants
    - models
    - training
    - evaluation
    outs:
    - store/scores:
        persist: true
    - reports/plots:
        persist: true
    metrics:
    - reports/metrics.json:
        cache: false
        persist: true
  report:
    cmd: padflow report
    deps:
    - store/features
    - store/models
    - store/scores
    - .padflow/versions
    params:
    - seed
    - datasets
    - ingest
    - protocols
    - variants
    - features
    - models
    - training
    - evaluation
    - received
    outs:
    - store/report:
        persist: true
    - reports/tables:
        persist: true
    - reports/index.html:
        persist: true
    - reports/gallery.html:
        persist: true
        push: false
plots:
- reports/plots/roc.csv:
    template: scatter
    x: attacks_accepted
    y: bona_fide_accepted
- reports/plots/bitrate.csv:
    template: scatter
    x: achieved_kbps
    y: auc
- reports/plots/training.csv:
    template: scatter
    x: step
    y: dev_loss
