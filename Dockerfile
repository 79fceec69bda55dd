FROM python:3.14-slim AS build
# Extras to install, with commas: docker build --build-arg EXTRAS=postgres,nats .
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml README.md ./
COPY runtime runtime
COPY adapters adapters
COPY gateway gateway
RUN python -m venv --without-pip /opt/threadline \
    && pip --python /opt/threadline/bin/python install --no-cache-dir ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.14-slim
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin threadline \
    && install -d -o threadline -m 700 /data
COPY --from=build /opt/threadline /opt/threadline
ENV PATH=/opt/threadline/bin:$PATH THREADLINE_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /app
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["threadline"]
CMD ["serve", "--host", "0.0.0.0"]
