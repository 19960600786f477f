FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/everspan
WORKDIR /src
# Dependencies first, so that a change to the source does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --extra dask --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --extra dask --no-editable

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home everspan \
    && install --directory --owner everspan --mode 700 /data
COPY --from=build /opt/everspan /opt/everspan
USER everspan
WORKDIR /home/everspan
ENV PATH=/opt/everspan/bin:$PATH \
    NUMBA_CACHE_DIR=/home/everspan/kernels \
    EVERSPAN_DATA_DIR=/data \
    EVERSPAN_HOST=0.0.0.0
RUN python -m everspan.precompile
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["everspan"]
CMD ["serve"]
