given:
  Deployment store/minio:
    image: quay.io/minio/minio:RELEASE.2024-12-18T13-15-44Z
    args: [server, /data, --console-address, ":9001"]
    env: {MINIO_ROOT_USER: admin, MINIO_ROOT_PASSWORD: long-enough}
examples:
  - {rule: password-length, fails: {env: {MINIO_ROOT_PASSWORD: minio}}, passes: {}}
  - {rule: user-length, fails: {env: {MINIO_ROOT_USER: me}}, passes: {}}
  - {rule: gateway-gone, fails: {args: [gateway, s3]}, passes: {args: [gateway, s3], tag: RELEASE.2022-04-16T04-26-02Z}}
  - {rule: image-too-old, fails: {tag: RELEASE.2021-06-07T21-40-51Z}, passes: {}}
