# Generated from .goreleaser.yaml by make krew-template. Do not edit. A release fills in each ${...}.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: rollplan
spec:
  version: ${VERSION}
  platforms:
    - bin: kubectl-rollplan.exe
      uri: ${HOMEPAGE}/releases/download/${VERSION}/kubectl-rollplan_${VERSION}_windows_arm64.zip
      sha256: ${SHA256}
      selector:
        matchLabels:
          os: windows
          arch: arm64
    - bin: kubectl-rollplan.exe
      uri: ${HOMEPAGE}/releases/download/${VERSION}/kubectl-rollplan_${VERSION}_windows_amd64.zip
      sha256: ${SHA256}
      selector:
        matchLabels:
          os: windows
          arch: amd64
    - bin: kubectl-rollplan
      uri: ${HOMEPAGE}/releases/download/${VERSION}/kubectl-rollplan_${VERSION}_linux_arm64.tar.gz
      sha256: ${SHA256}
      selector:
        matchLabels:
          os: linux
          arch: arm64
    - bin: kubectl-rollplan
      uri: ${HOMEPAGE}/releases/download/${VERSION}/kubectl-rollplan_${VERSION}_linux_amd64.tar.gz
      sha256: ${SHA256}
      selector:
        matchLabels:
          os: linux
          arch: amd64
    - bin: kubectl-rollplan
      uri: ${HOMEPAGE}/releases/download/${VERSION}/kubectl-rollplan_${VERSION}_darwin_arm64.tar.gz
      sha256: ${SHA256}
      selector:
        matchLabels:
          os: darwin
          arch: arm64
    - bin: kubectl-rollplan
      uri: ${HOMEPAGE}/releases/download/${VERSION}/kubectl-rollplan_${VERSION}_darwin_amd64.tar.gz
      sha256: ${SHA256}
      selector:
        matchLabels:
          os: darwin
          arch: amd64
  shortDescription: Explain, preview and gate rollouts
  homepage: ${HOMEPAGE}
  description: |
    Shows where the rollout of a Deployment, StatefulSet or DaemonSet is,
    which steps remain, why it is stuck, which pods really serve, and which
    revisions can be undone to without pulling an image. It also previews
    a change before it is applied, and gates a pipeline on a rollout.
    It changes nothing in the cluster.
