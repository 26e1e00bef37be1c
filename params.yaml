seed: 0                         # with a video's content, it decides every random choice
datasets:
  main:
    kind: folder                # or a research set, such as oulu-npu, casia-fasd or celeba-spoof, or a plug-in of yours
    path: data                  # relative to the project, or absolute; only ever read
    table: videos.csv           # the list of videos inside a folder dataset, if it has one; videos.xlsx is found too
    encoding: null              # of that table, if it is not Unicode: cp1252, cp1251, gbk and so on
    labels: {}                  # your own words for the labels, such as {0: attack, 1: bona_fide}
    default_label: null         # of videos that are given no label
    subjects: given             # one-per-video declares that no person is in two videos
    pictures: auto              # whether a folder of pictures is one video's frames or separate stills
    rotations: {}               # degrees clockwise, in place of the file's tag, by path or pattern
    boxes: detector             # dataset uses a research set's own face boxes
    options: {}                 # for a plug-in of yours
ingest:
  max_seconds: null             # use only the start of each video
protocols:                      # the experiments, by name; the first gives the report's headline
  main:
    kind: auto                  # auto (the data's splits, else holdout), holdout, kfold, official, leave-one-out, cross or test-only
    datasets: []                # those that take part, or the sources of cross; [] is all
    test_share: 0.2             # of the subjects
    dev_share: 0.2              # of the subjects that are not in test
    folds: 5                    # for kfold
    official: null              # for official: which of the dataset's protocols, such as 1 to 4 of oulu-npu
    targets: []                 # for cross: the datasets to test on
    target_videos: all          # for cross and leave-one-out: a whole target, or only its test split
    source_test: unused         # for cross and leave-one-out: what becomes of the sources' test subjects
    test_attacks: []            # attack types to test on; [] is all
    train_attacks: []           # attack types in train and dev; [] is all
variants:
  simulate: needed              # needed simulates attacks only in splits that have too few real ones
  max_simulated_frames: 75      # of a longer video, only so many frames are simulated, from its first face on; null is all
  max_simulated_side: 1920      # a larger video or still is scaled down to this many pixels on its longer side first; null keeps its size
  replay:
    per_video: 2                # simulated replays of each bona fide video, each with its sham; 0 switches it off
    own_devices: {}             # your own screens, by name; list them under devices to use them
    devices: [monitor-4k, laptop-fhd, laptop-retina, tablet, phone, television, phone-sideways] # the screens to draw from
    scenes:
      fill: 1.0                 # the picture fills the view
      room: 2.0                 # its edges are in view, on a desk or in a hand, with a room around it
    effects:
      pose: true                # roll, yaw and pitch
      distance: true            # smaller and larger faces, off centre
      shake: true
      edges: true               # door frames, shelves and screens behind the head
      uneven_light: true        # side light of another colour, and vignetting
      backlight: true
      haze: true
      mains: true               # bands from lamps that flicker with the mains
      exposure: true            # metering that errs and adapts, with clipping
      colour: true              # white balance, saturation and contrast
      blur: true
      sharpening: true
      low_resolution: true
      noise: true
      tone: true                # the screen's gamma, gamut, white point and viewing angle
      black_lift: true
      ghosting: true
      moire: true
      banding: true
      reflection: true
      glass: true               # the sparkle of a matte coating, or smudges and dust on a glossy one
      interface: true           # a player's controls, captions or a status bar
  print:
    per_video: 0                # simulated prints of each bona fide video, each with its sham
    scenes:
      fill: 1.0                 # the picture fills the view
      room: 2.0                 # its edges are in view, on a desk or in a hand, with a room around it
    effects:
      pose: true                # roll, yaw and pitch
      distance: true            # smaller and larger faces, off centre
      shake: true
      edges: true               # door frames, shelves and screens behind the head
      uneven_light: true        # side light of another colour, and vignetting
      backlight: true
      haze: true
      mains: true               # bands from lamps that flicker with the mains
      exposure: true            # metering that errs and adapts, with clipping
      colour: true              # white balance, saturation and contrast
      blur: true
      sharpening: true
      low_resolution: true
      noise: true
      tone: true                # the gamut and contrast of ink on paper
      halftone: true
      texture: true
      gloss: true
      bend: true
  mask:
    per_video: 0                # simulated paper masks of each bona fide video, each with its sham
    worn_share: 0.55            # of masks that are worn; the others are cut-outs that are held up
    effects:
      pose: true                # roll, yaw and pitch
      distance: true            # smaller and larger faces, off centre
      shake: true
      edges: true               # door frames, shelves and screens behind the head
      uneven_light: true        # side light of another colour, and vignetting
      backlight: true
      haze: true
      mains: true               # bands from lamps that flicker with the mains
      exposure: true            # metering that errs and adapts, with clipping
      colour: true              # white balance, saturation and contrast
      blur: true
      sharpening: true
      low_resolution: true
      noise: true
      tone: true                # the gamut and contrast of ink on paper
      texture: true
  bitrate:
    kbps: [300, 600, 900, 1200, 1500] # [] switches it off
    splits: [test]              # test in any fold counts
    videos: needed              # needed copies no raw video whose simulated clips are tested in its place
    preset: veryfast            # x264's trade of speed for quality
    encoder: builtin            # builtin is x264; ffmpeg is your own, as set below
    ffmpeg:
      binary: ffmpeg            # a name on PATH, or an absolute path
      codec: libx264            # as `ffmpeg -encoders` lists it
      options: {}               # output options without the dash, such as {"profile:v": baseline}
      passes: 2                 # 1 for hardware encoders
      suffix: .mp4              # the container
  extra: []                     # your own variant plug-ins
features:
  detector: auto                # YuNet from: yuface, hub, the path of an ONNX file, or auto (yuface where installed, else hub)
  summary:
    noise_sigma: 0.005          # of the noise added before the Wiener filter, where white is 1
    laplacian: plain            # plain (3x3, as the authors' code) or log (Laplacian of Gaussian, as their paper)
    log_sigma: 1.0              # of that Gaussian, in pixels; summary@log uses it too
    segment_seconds: 2.0        # of video in each row of summary@segments
  faces:                        # the aligned crops that finetune learns from
    size: 224                   # of the square, in pixels
    margin: 0.15                # added on each side of ArcFace's tight crop, as a share of that crop's side
    every: 15                   # one face is kept from this many frames
  extra: []                     # features to cache besides summary, crops and those that the models need
models: [robust, summary-gru, em] # also pretrained, finetune, sf, cf, df, lbp, lbp-top, sbp, sbp-top, and any name under external
external: {}                    # detectors that were trained elsewhere, such as {mini: {onnx: mini.onnx}, theirs: {scores: theirs.csv}}
training:
  seeds: 1                      # how many times each model is trained, from different seeds
  max_steps: 100000             # no network trains for longer, whatever its epochs
  device: auto                  # auto is cuda where there is one; changing it trains nothing again
  precision: auto               # auto trains the crop networks and finetune in bfloat16 where it is fast; they score in float32
  crop_networks:                # sf, cf, df and em
    channels: [32, 64]          # of the two blocks
    hidden: 64                  # units of the first dense layer
    learning_rate: 0.0001
    batch_size: 12
    epochs: 6.0                 # at most; an epoch draws as many inputs as the videos have crops, counting 50 to 150 a video
    patience: 8                 # checks on dev without a better checkpoint before training stops
    augment: true               # brightness, contrast and noise
  summary_gru:
    backbone: timm/densenet201.tv_in1k # a timm model on the Hugging Face hub, or the absolute path of a folder with its files
    hidden: 500
    learning_rate: 0.0001
    batch_size: 32
    epochs: 100.0               # at most; an epoch draws as many inputs as there are videos, and at least 128
    patience: 5                 # checks on dev without a better checkpoint before training stops
    augmented_views: 3          # rotated and shifted copies of each training summary
  svm:                          # lbp, lbp-top, sbp and sbp-top
    penalties: [1.0, 10.0, 100.0] # values of C; dev chooses one
    gammas: [1.0, 0.1]          # of the RBF kernel, over the features' total variance; dev chooses one
    inputs_per_video: 16
    max_inputs: 6000            # in all; memory grows with its square, and is 0.3 GB at 6000
  pretrained:
    backbone: timm/vit_small_patch14_dinov2.lvd142m # the one that its weights were trained for, on the Hugging Face hub or as the absolute path of a folder
    weights: null               # the absolute path of a folder from `padflow pretrain`, in place of padflow's own; robust starts from it too
  robust:
    backbone: timm/vit_small_patch14_dinov2.lvd142m # a timm vision transformer on the Hugging Face hub, or the absolute path of a folder with its files
    pairs: 200                  # simulated stills, each a live one and an attack, shared out among the bona fide videos of train
    max_videos: 250             # most training videos per class, counting real and simulated ones separately
    penalty: 0.0001             # on the squared change to the head's weights; a smaller one fits your videos more closely
    simulated_penalty: 0.03     # in its place without real attacks, since a close fit to simulated ones undoes what pretrained has learned
  finetune:
    backbone: timm/resnet18.a1_in1k # a timm model on the Hugging Face hub, or the absolute path of a folder with its files
    learning_rate: 0.0003       # of AdamW at its peak; it warms up over a tenth of the steps, and then falls along a cosine
    weight_decay: 0.05
    batch_size: 32
    epochs: 10.0                # at most; an epoch draws as many inputs as the videos have faces, counting up to 10 a video
    patience: 10                # checks on dev without a better checkpoint before training stops
    augment: true               # a random crop, turn and flip, and colour jitter
    simulate: 0.0               # the share of inputs that are simulated attacks or shams, made from bona fide faces as it trains
evaluation:
  bootstrap: 1000               # resamples of the subjects behind each interval
  permuted_labels: true         # the audit trains the best model again, briefly, on permuted labels
plugins: {}                     # your plug-ins' own settings, each under its plug-in's name
received: null                  # set by `padflow init --from`: the rows and splits are a package's, and work starts from these
execution:
  cluster: null                 # run videos on Dask: local, or a scheduler's address such as tcp://head-node:8786
  settle_seconds: 10.0          # a scheduled run takes a new video once it has not changed for this long
  timeout_seconds: 120.0        # a worker is stopped after this long on one video, plus an allowance for its size and length
