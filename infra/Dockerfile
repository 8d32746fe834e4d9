# From the repository's root:
#   docker build -f infra/Dockerfile -t wellframed:cpu .
#   docker build -f infra/Dockerfile -t wellframed:gpu --build-arg EXTRAS='[train]' .
FROM python:3.12-slim

# KubeRay's health probes may call wget.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 ray

WORKDIR /opt/wellframed
COPY pyproject.toml README.md ./
COPY pipeline pipeline
ARG EXTRAS=""
# Ray's version is the `rayVersion` of the KubeRay manifests. Torch's wheels bring CUDA along.
# hadolint ignore=DL3013
RUN pip install --no-cache-dir ".${EXTRAS}" "ray==2.61.0"
COPY jobs jobs
# Where this file exists, Ray does not ask the clouds' metadata addresses where it is running.
RUN echo '{}' > /home/ray/ray_bootstrap_config.yaml

# GKE mounts the node's GPU driver here, and does not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib PATH=/usr/local/nvidia/bin:$PATH
# Elsewhere, NVIDIA's container runtime mounts these parts of the driver.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# Ray's memory monitor would kill a whole worker for one photo; limits.max_memory_mb does not.
ENV RAY_memory_monitor_refresh_ms=0
ENV RAY_USAGE_STATS_ENABLED=0 ORT_DISABLE_TELEMETRY=1
USER 1000
CMD ["wellframed", "--help"]
