"""The network, written once in torch. CPU workers run its ONNX export."""
