"""The environment that the tests, and every process they start, run in."""

import os
from pathlib import Path

LOOPBACK_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # binds Ray to 127.0.0.1, on Linux too
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",  # Google's SDK would ask the metadata address for credentials
    "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",  # and so would Azure's
    "DISABLE_GCS_PYTHON_CLIENT_OTEL_BUCKET_METADATA": "true",  # a request in the background
    "ORT_DISABLE_TELEMETRY": "1",  # for tests that import ONNX Runtime before wellframed
    "MINIO_UPDATE": "off",
    "MINIO_BROWSER": "off",
    "MINIO_CALLHOME_ENABLE": "off",
    "GLOO_SOCKET_IFNAME": "lo0" if os.uname().sysname == "Darwin" else "lo",
}
_DEVELOPERS_OWN = (
    "AWS_",
    "AZURE_",
    "BOTO_",
    "CLOUDSDK_",
    "GCE_",
    "GOOGLE_",
    "MINIO_",
    "RAY_ADDRESS",
    "RAY_API_SERVER_ADDRESS",
)


def isolate(home, store_variables):
    """Change this process's environment, and return it as it was."""
    before = dict(os.environ)
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    os.environ.setdefault("HF_HOME", str(cache / "huggingface"))
    for name in before:
        if name.startswith(_DEVELOPERS_OWN):
            del os.environ[name]
    # Without this file in its home, Ray asks the clouds' metadata addresses at every start.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    direct = ",".join(filter(None, [before.get("no_proxy"), "127.0.0.1", "localhost"]))
    os.environ.update(LOOPBACK_ONLY, HOME=str(home), no_proxy=direct, **store_variables)
    return before
