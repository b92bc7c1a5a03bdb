# Debian or Ubuntu with Python 3.11 or later and its venv module. Pin it by digest to repeat a build.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements-image.txt ./
RUN python3 -m venv /opt/bridge \
    && /opt/bridge/bin/pip install --quiet --require-hashes --no-deps -r requirements-image.txt
COPY pyproject.toml README.md LICENSE ./
COPY bridge bridge
RUN /opt/bridge/bin/pip install --quiet --no-deps . \
    && /opt/bridge/bin/pip uninstall --quiet --yes pip

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="OpenLineage bridge for Dataplex" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /opt/bridge /opt/bridge
COPY container/entrypoint container/healthcheck /opt/bridge/bin/
RUN install -d -o 10001 -g 10001 /data
ENV PATH=/opt/bridge/bin:$PATH PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 PORT=5080
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# SQLite's file goes here. The only other folder that is written to is /tmp.
WORKDIR /data
VOLUME /data
EXPOSE 5080
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s CMD ["healthcheck"]
ENTRYPOINT ["entrypoint"]
CMD ["serve"]
