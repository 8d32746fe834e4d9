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

# Ray's memory monitor would kill a whole worker for one photo; limits.max_memory_mb does not.
ENV RAY_memory_monitor_refresh_ms=0 RAY_USAGE_STATS_ENABLED=0
USER 1000
CMD ["wellframed", "--help"]
