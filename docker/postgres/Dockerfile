# PostgreSQL with one user and one database, both called sherpa. PGPASSWORD is the user's password.
ARG BASE=debian:12
FROM ${BASE}

RUN mkdir -p /etc/postgresql-common \
 && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* \
 && ln -s /usr/lib/postgresql/*/bin /opt/postgres \
 && useradd --uid 10001 --user-group --home-dir /tmp sherpa \
 && install --directory --owner sherpa --group sherpa /var/lib/postgres
COPY docker/postgres/start.sh /opt/
ENV PATH=/opt/postgres:/usr/bin:/bin PGDATA=/var/lib/postgres/data PGHOST=127.0.0.1 PGUSER=sherpa
USER 10001:10001
EXPOSE 5432
# On SIGTERM the server would wait for its clients to leave.
STOPSIGNAL SIGINT
HEALTHCHECK --interval=5s --start-period=60s CMD ["pg_isready", "--quiet"]
ENTRYPOINT ["sh", "/opt/start.sh"]
