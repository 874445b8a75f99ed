"""Opening a classifier as people save it: a checkpoint, a hub folder, an ONNX file or a module."""
