# padflow adds the `deps` and `params` that its stages need, sets `always_changed`, and leaves the rest alone.
# `dvc push` uploads faces and names: the features are summaries and head crops, which show faces, and the tables
# name the subjects. Give the remote the same protection as the videos.
# persist: true   the store, not DVC, decides which video is recomputed
# push: false     variant videos, thumbnails and the gallery stay on this machine
# .padflow/       links to data/ and to installed code. DVC only hashes them, and runs the stage when they change.
stages:
  ingest:
    cmd: padflow ingest
    params:
    - seed
    - datasets
    - ingest
    - protocols
    - features.detector
    - received
    - plugins
    outs:
    - store/manifest:
        persist: true
    - store/thumbnails:
        persist: true
        push: false
    - store/splits.csv:
        persist: true
    - .padflow/data:
        persist: true
        cache: false
    - .padflow/versions:
        persist: true
        cache: false
    - .padflow/code/ingest:
        persist: true
        cache: false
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
    - plugins
    outs:
    - store/variants:
        persist: true
    - store/clips:
        persist: true
        push: false
    - .padflow/pyav:
        persist: true
        cache: false
    - .padflow/code/variants:
        persist: true
        cache: false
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
    - external
    - plugins
    outs:
    - store/features:
        persist: true
    - .padflow/code/features:
        persist: true
        cache: false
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
    - external
    - training
    - plugins
    outs:
    - store/models:
        persist: true
    - .padflow/code/train:
        persist: true
        cache: false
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
    - external
    - training
    - evaluation
    - plugins
    outs:
    - store/scores:
        persist: true
    - reports/plots:
        persist: true
    - reports/metrics.json:
        persist: true
        cache: false
    - .padflow/code/evaluate:
        persist: true
        cache: false
    metrics:
    - reports/summary.json:
        persist: true
        cache: false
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
    - external
    - received
    - plugins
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
