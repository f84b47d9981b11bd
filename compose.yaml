# See docs/hosting.md. A .env file beside this one holds POSTGRES_PASSWORD and any of Dibs's settings.
services:
  dibs:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    env_file: .env
    environment:
      DATABASE_URL: postgresql://dibs@postgres/dibs
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    ports:
      - 127.0.0.1:3000:3000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:3000/healthz')"]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: dibs
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while the database is first being made.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=dibs]
      interval: 2s
      retries: 30

volumes:
  postgres:
