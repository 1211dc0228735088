# One Apache Kafka node, from the same POM as that of `sherpa up`.
ARG BASE=debian:12

FROM ${BASE} AS java
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        default-jre-headless \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*

FROM java AS resolved
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends maven
# Maven ignores https_proxy. It takes -Dhttps.proxyHost and -Dhttps.proxyPort from here.
ARG MAVEN_OPTS=
COPY cli/sherpa/embedded/kafka.pom /src/
RUN mvn --batch-mode --quiet --file /src/kafka.pom -Djars=/jars

FROM java
RUN useradd --uid 10001 --user-group --home-dir /tmp sherpa \
 && install --directory --owner sherpa --group sherpa /var/lib/kafka
COPY --from=resolved /jars /opt/kafka/jars
COPY cli/sherpa/embedded/kafka.jvm.in /opt/kafka/jvm.options
COPY docker/kafka/server.properties docker/kafka/start.sh /opt/kafka/
USER 10001:10001
EXPOSE 9092
HEALTHCHECK --interval=5s --start-period=120s CMD ["bash", "-c", ": </dev/tcp/127.0.0.1/9092"]
ENTRYPOINT ["sh", "/opt/kafka/start.sh"]
