name: kuleshov
