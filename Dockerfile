# IREE's wheels need glibc, and its older releases have none past Python 3.13.
ARG BASE=docker.io/library/python:3.12-slim-bookworm

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/passblame \
    && /opt/passblame/bin/pip install --no-cache-dir --constraint constraints.txt '.[references]'

FROM ${BASE}
# --iree-llvmcpu-link-embedded=false needs a system linker. This one links for every architecture.
# llvm brings llvm-symbolizer, without which the frames of a crash have no names.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends lld llvm \
    && rm -rf /var/lib/apt/lists/*
RUN groupadd --gid 10001 passblame \
    && useradd --uid 10001 --gid 10001 --create-home passblame \
    && install -d -o passblame -g passblame /data /cache
COPY --from=build /opt/passblame /opt/passblame
ENV PATH=/opt/passblame/bin:$PATH \
    PASSBLAME_HOST=0.0.0.0 \
    PASSBLAME_DATA_DIR=/data \
    PASSBLAME_CACHE_DIR=/cache
USER 10001:10001
WORKDIR /home/passblame
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["passblame"]
CMD ["serve"]
