# docker compose up, then http://localhost:8000. See docs/deployment.md.
name: biteai

services:
  secrets:
    image: postgres:17
    entrypoint: ["sh", "/deploy/make-secrets", "/secrets"]
    network_mode: none
    volumes: ["./deploy:/deploy:ro", "secrets:/secrets"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: biteai
      POSTGRES_PASSWORD_FILE: /secrets/postgres
    volumes: ["secrets:/secrets:ro", "database:/var/lib/postgresql/data"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      # Over TCP, because the image's first, temporary server answers on its socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "biteai"]
      interval: 2s
      retries: 30

  api:
    build:
      context: .
      dockerfile: services/Dockerfile
      args:
        EXTRAS: ${BITEAI_EXTRAS:-server,postgres}
    restart: unless-stopped
    environment:
      BITEAI_DATABASE_URL: postgresql://biteai@postgres/biteai
      BITEAI_DATABASE_PASSWORD_FILE: /secrets/postgres
      BITEAI_PUBLIC_URL: ${BITEAI_PUBLIC_URL:-http://localhost:8000}
      BITEAI_KEEP_UPLOADS: ${BITEAI_KEEP_UPLOADS:-consented}
      BITEAI_RATE_LIMIT: ${BITEAI_RATE_LIMIT:-}
      BITEAI_DONATION_LIMIT: ${BITEAI_DONATION_LIMIT:-}
      BITEAI_MAX_PHOTOS: ${BITEAI_MAX_PHOTOS:-}
      BITEAI_API_KEYS: ${BITEAI_API_KEYS:-}
      BITEAI_CORS_ORIGINS: ${BITEAI_CORS_ORIGINS:-}
      BITEAI_RUNTIME: ${BITEAI_RUNTIME:-onnx}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["secrets:/secrets:ro", "data:/data"]
    cap_drop: [ALL]
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }

volumes:
  secrets:
  database:
  data:
