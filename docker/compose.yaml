# Kafka, and two instances of the `watch` example that share its work:
#   docker compose -f docker/compose.yaml up --build
# Their status pages are at http://127.0.0.1:8081/ and http://127.0.0.1:8082/.
name: millrace

x-instance: &instance
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    EXAMPLE_BOOTSTRAP_SERVERS: kafka:9092
    EXAMPLE_APPLICATION_ID: traffic
  mem_limit: 1280m
  # Time to commit and leave the group, so that the other instance takes over at once.
  stop_grace_period: 60s
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      # Kafka's own topics ask for three brokers unless told otherwise.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  first:
    <<: *instance
    ports: ["127.0.0.1:8081:8080"]

  second:
    <<: *instance
    ports: ["127.0.0.1:8082:8080"]
