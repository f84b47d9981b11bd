FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
# The lock file's versions, without the tools that only development needs.
RUN grep -oE '^[a-z0-9][^\\]*' requirements.lock > constraints.txt \
    && python -m venv /opt/dibs \
    && /opt/dibs/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home dibs
COPY --from=build /opt/dibs /opt/dibs
USER dibs
ENV PATH=/opt/dibs/bin:$PATH HOST=0.0.0.0
EXPOSE 3000
CMD ["dibs", "serve"]
