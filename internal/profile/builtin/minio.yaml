apiVersion: profile.willrun/v1
kind: Operator
name: minio
summary: Credentials, commands and flags with which the server exits at start.
sources:
  credentials: minio/minio at 7aac2a2c5, internal/auth/credentials.go and internal/config/errors.go
  gateway: minio/minio, cmd at RELEASE.2022-10-24T18-35-07Z and RELEASE.2022-10-29T06-21-33Z
  console: minio/minio, cmd/server-main.go at each release of June and July 2021; minio/operator issue 818
detect:
  kinds: [Deployment, StatefulSet]
  image: minio

rules:
  - name: password-length
    any:
      length env MINIO_ROOT_PASSWORD: {above: 0, below: 8}
      length env MINIO_SECRET_KEY: {above: 0, below: 8}
    message: the root password has fewer than 8 characters, so MinIO exits at start
    advice: Choose a longer password.
    source: credentials
  - name: user-length
    sensitive: true
    any:
      length env MINIO_ROOT_USER: {above: 0, below: 3}
      length env MINIO_ACCESS_KEY: {above: 0, below: 3}
    message: the root user's name has fewer than 3 characters, so MinIO exits at start
    advice: Choose a longer name.
    source: credentials
  - name: gateway-gone
    sensitive: true
    when:
      args: {matches: '^gateway$|minio (\S+ )*gateway '}
      container image: {matches: ':(latest$|RELEASE\.(2022-10-29|2022-1[12]|202[3-9]))|/minio$'}
    message: MinIO has had no gateway since October 2022, so it exits at start
    advice: Use the provider's storage directly, or run minio server.
    source: gateway
  - name: image-too-old
    sensitive: true
    when:
      args: "*--console-address*"
      container image: {matches: ':RELEASE\.(201|2020|2021-0[1-6])'}
    message: this release of MinIO does not have --console-address yet, so it exits at start
    advice: Use a release of July 2021 or later.
    source: console
