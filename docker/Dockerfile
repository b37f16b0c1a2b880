# The examples, by default `watch`. From the repository's root:
#   docker build -f docker/Dockerfile -t millrace-examples .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn --batch-mode --quiet --projects examples --also-make -DmainOnly -Dmaven.test.skip -Dmaven.javadoc.skip \
      package dependency:copy-dependencies -DincludeScope=runtime -Dmdep.stripVersion \
    && cp examples/target/millrace-examples-*[0-9].jar examples/target/dependency/

FROM eclipse-temurin:17-jre-jammy
WORKDIR /app
COPY --from=build /src/examples/target/dependency lib
COPY --from=build /src/examples/data data
USER 10001:10001
ENV EXAMPLE_STATUS_HOST=0.0.0.0 EXAMPLE_STATUS_PORT=8080
EXPOSE 8080
# Bash asks for itself, so the image needs no HTTP client.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$EXAMPLE_STATUS_PORT && printf 'GET /health HTTP/1.0\\r\\nHost: 127.0.0.1\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [ $status = 200 ]"]
# RocksDB's memory is outside the heap, so the heap gets only half of the container's.
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=50", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", \
  "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.clients.NetworkClient=error", \
  "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.clients.producer.internals.Sender=error", \
  "-cp", "lib/*", "dev.millrace.examples.Main"]
CMD ["watch"]
