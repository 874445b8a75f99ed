# The server that Synsight manages by default, in Docker. See docs/server.md.
#
#   export NEO4J_URI=bolt://127.0.0.1:7687 NEO4J_USERNAME=neo4j NEO4J_PASSWORD=...
#   docker compose up --detach --wait

name: synsight

services:
  neo4j:
    image: neo4j:5.26.30-community
    ports:
      - 127.0.0.1:7687:7687
      - 127.0.0.1:7474:7474
    volumes:
      - data:/data
    stop_grace_period: 2m
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474/"]
      interval: 5s
      start_period: 5m
    # The settings of graph/server/neo4j.conf, where "_" stands for "." and "__" for "_".
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to a password of 8 characters or more, with no slash}
      NEO4J_server_default__advertised__address: 127.0.0.1
      NEO4J_server_bolt_advertised__address: 127.0.0.1:7687
      NEO4J_server_http_advertised__address: 127.0.0.1:7474
      NEO4J_server_http__enabled__modules: BROWSER
      NEO4J_server_memory_heap_max__size: ${SYNSIGHT_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_server_directories_import: import
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: 0.0.0.0/0,::/0
      NEO4J_internal_dbms_bolt_netty__server__shutdown__quiet__period: "0"
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_internal_dbms_id__buffering_offload__to__disk: "false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; script-src 'self'; img-src 'self' data: http://127.0.0.1:*;
        style-src 'self' 'unsafe-inline'; font-src 'self'; base-uri 'none'; object-src 'none'; frame-ancestors 'none';
        connect-src 'self' ws://127.0.0.1:7687 ws://localhost:7687 http://127.0.0.1:7475
      NEO4J_browser_remote__content__hostname__whitelist: localhost,127.0.0.1
      NEO4J_browser_post__connect__cmd: >-
        param model: '', image: '', class: '', concept: 'animal', dataset: null, limit: 20;
        guide http://127.0.0.1:7475/synsight.html

  # Neo4j's image cannot serve extra files, so Browser reads the style and the guide from here.
  guide:
    image: nginx:1.28-alpine
    ports:
      - 127.0.0.1:7475:7475
    volumes:
      - ./cypher/browser:/guide:ro
    configs:
      - source: guide
        target: /etc/nginx/conf.d/default.conf

configs:
  guide:
    content: |
      server {
        listen 7475;
        root /guide;
        add_header Access-Control-Allow-Origin *;
        add_header Access-Control-Allow-Headers *;
        if ($$request_method = OPTIONS) { return 204; }
      }

volumes:
  data:
