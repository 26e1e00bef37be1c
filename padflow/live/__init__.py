"""A trained model at work: scoring files, watching live video, and the bundle that carries it elsewhere.

Nothing here prepares a pixel. Pictures come from the feature plug-ins and decisions from the models' schemes, as in
the evaluation. Serving a bundle imports only what decoding and ONNX Runtime need.
"""
