FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/bunraku \
    && /opt/bunraku/bin/pip install --no-cache-dir --constraint /source/requirements.lock '/source[postgres]'

# The dashboard of docker-compose.yml.
FROM python:3.11-slim-bookworm AS puppetboard
COPY requirements.lock /tmp/
RUN pip install --no-cache-dir --constraint /tmp/requirements.lock puppetboard \
    && useradd --uid 8140 --create-home bunraku
USER 8140

FROM python:3.11-slim-bookworm AS bunraku
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl git openssh-client r10k ruby \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 8140 --create-home bunraku \
    && install -d -m 750 -o bunraku -g bunraku \
        /var/lib/bunraku /var/lib/bunraku/server /var/lib/bunraku/server/ca
COPY --from=build /opt/bunraku /opt/bunraku
COPY packaging/bunraku.toml /etc/bunraku/
ENV PATH=/opt/bunraku/bin:$PATH
USER 8140
VOLUME /var/lib/bunraku
EXPOSE 8140
# It asks its own container, whose certificate need not name it.
HEALTHCHECK --interval=10s --start-period=30s \
    CMD curl --fail --silent --insecure "https://127.0.0.1:${BUNRAKU_PORT:-8140}/status/v1/simple"
ENTRYPOINT ["bunraku"]
CMD ["server"]
