# From the project's root:  docker build -f docker/Dockerfile -t callgate .
# For command servers:      the same with --target node, and for a newer Node --build-arg RUNTIME=node:22-bookworm-slim
ARG BASE=debian:12-slim
ARG RUNTIME=${BASE}

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/common.sh scripts/
RUN bash -c 'source scripts/common.sh && need_packages "${RELEASE_PACKAGES[@]}" nodejs npm ca-certificates'
COPY . .
RUN scripts/release && mv dist/*.deb /callgate.deb

FROM ${RUNTIME} AS runtime
COPY --from=build /callgate.deb /tmp/
# The ids are fixed, for volumes' owners and for Kubernetes. No policy is left, so a missing mount stops the start.
RUN groupadd --gid 10001 callgate \
    && useradd --uid 10001 --gid callgate --home-dir /var/lib/callgate --shell /usr/sbin/nologin callgate \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/callgate.deb \
    && rm -rf /tmp/callgate.deb /etc/callgate/* /var/lib/apt/lists/* /var/cache/apt/* /var/cache/debconf/*-old
ENV CALLGATE_LISTEN=:8080 \
    CALLGATE_POLICY=/etc/callgate/policy.yaml \
    CALLGATE_STATE_DIR=/var/lib/callgate \
    HOME=/var/lib/callgate/home
USER 10001:10001
VOLUME /var/lib/callgate
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s CMD ["callgate", "health"]
ENTRYPOINT ["callgate"]
CMD []

FROM runtime AS node
USER root
RUN command -v npx || (apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends nodejs npm \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /var/cache/debconf/*-old)
USER 10001:10001

FROM runtime
