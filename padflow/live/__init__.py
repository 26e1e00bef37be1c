"""Inference: scoring files, watching live video, and exporting a model as a bundle.

This package does no preprocessing of its own. It uses the same feature plug-ins and decision schemes as the evaluation.
Serving a bundle imports only what decoding and ONNX Runtime need.
"""
