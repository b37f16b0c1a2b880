spring:
  application.name: shop
  kafka:
    bootstrap-servers: 127.0.0.1:9092
    properties:
      schema.registry.url: http://127.0.0.1:8081

millrace:
  # The REST query reads this step's state. Instances ask each other through the status server.
  queryable: Sum
  status-port: 0

shop:
  topic-prefix: ""
  euros-per-dollar: 0.9

server.address: 127.0.0.1

management.endpoint.health:
  show-details: always
  probes.enabled: true
management.endpoints.web.exposure.include: health, metrics

logging.level:
  org.apache.kafka: warn
  org.apache.kafka.clients.NetworkClient: error
  org.apache.kafka.clients.producer.internals.Sender: error
