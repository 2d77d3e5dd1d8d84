# Two replicas behind Caddy, with photos in SeaweedFS. See docs/deployment.md.
#   docker compose -f docker-compose.yml -f docker-compose.scale.yml up
# A name, and so volumes, of its own: the single stack's rows point at a folder, not at this bucket.
name: biteai-scaled

x-replica: &replica
  environment:
    BITEAI_PUBLIC_URL: https://${BITEAI_SITE:-localhost}:8443
    BITEAI_PHOTO_STORE_URL: s3://photos
    BITEAI_S3_SECRET_FILE: /secrets/s3
    AWS_ACCESS_KEY_ID: biteai
    AWS_ENDPOINT: http://seaweedfs:8333
    AWS_ALLOW_HTTP: "true"
    # Only Caddy can reach a replica, and it replaces any X-Forwarded-For that a caller sends.
    BITEAI_TRUSTED_PROXIES: 0.0.0.0/0,::/0
  depends_on:
    store-ready: { condition: service_completed_successfully }

services:
  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -dir=/data
      - -ip=seaweedfs
      - -ip.bind=seaweedfs
      - -s3
      - -s3.config=/secrets/s3.json
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
    volumes: ["secrets:/secrets:ro", "photos:/data"]
    depends_on:
      secrets: { condition: service_completed_successfully }

  store-ready:
    <<: *replica
    extends: { file: docker-compose.yml, service: api }
    ports: !reset []
    restart: "no"
    command: ["biteai-server", "check-store", "--wait", "180"]
    healthcheck: { disable: true }
    depends_on:
      seaweedfs: { condition: service_started }

  api:
    <<: *replica
    ports: !reset []

  api2:
    <<: *replica
    extends: { file: docker-compose.yml, service: api }
    ports: !reset []

  caddy:
    image: caddy:2
    restart: unless-stopped
    command: ["caddy", "run", "--config", "/deploy/Caddyfile"]
    environment:
      BITEAI_SITE: ${BITEAI_SITE:-localhost}
      BITEAI_REPLICAS: api:8000 api2:8000
    ports: ["${BITEAI_BIND:-127.0.0.1}:8443:8443"]
    volumes: ["./deploy:/deploy:ro", "certificates:/data"]
    depends_on:
      api: { condition: service_healthy }
      api2: { condition: service_healthy }

volumes:
  photos:
  certificates:
