# Build from the project's root: docker build -f services/Dockerfile .

FROM node:26-slim AS web
WORKDIR /src
COPY scripts/build-web scripts/build-web
COPY shared/src/biteai/shared/advice shared/src/biteai/shared/advice
COPY client/web client/web
RUN bash scripts/build-web

FROM python:3.14-slim AS build
# server,postgres,torchscript adds torch, for BITEAI_RUNTIME=torchscript.
ARG EXTRAS=server,postgres
WORKDIR /src
COPY . .
COPY --from=web /src/services/src/biteai/services/web services/src/biteai/services/web
RUN python -m venv /opt/biteai && /opt/biteai/bin/pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home biteai && install -d -o biteai -m 700 /data
COPY --from=build /opt/biteai /opt/biteai
ENV PATH=/opt/biteai/bin:$PATH BITEAI_DATA_DIR=/data BITEAI_HOST=0.0.0.0
# A container cannot tell where its port is published.
ENV BITEAI_PUBLIC_URL=http://localhost:8000
USER 10001
EXPOSE 8000
# With no proxy, whatever HTTP_PROXY says.
HEALTHCHECK --interval=5s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:%s/readyz' % (os.getenv('BITEAI_PORT') or 8000), timeout=3)"]
CMD ["biteai-server", "serve"]
