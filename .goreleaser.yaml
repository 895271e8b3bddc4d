version: 2
project_name: kubectl-rollplan

env:
  # The only place that names the project's home. It has none yet, so OWNER is a placeholder;
  # GitHub Actions sets GITHUB_REPOSITORY to the repository that runs the release.
  - HOMEPAGE=https://github.com/{{ envOrDefault "GITHUB_REPOSITORY" "OWNER/kubectl-rollplan" }}

builds:
  - main: ./cmd/kubectl-rollplan
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    # make/release.mk reads and narrows this list: keep it on one line.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]

archives:
  - name_template: "{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, kubectl_complete-rollplan]

checksum:
  name_template: checksums.txt

snapshot:
  # No commit in it: GoReleaser sees none in a checkout that has no remote.
  version_template: "{{ incpatch .Version }}-snapshot"

release:
  prerelease: auto
  extra_files:
    - glob: dist/krew/rollplan.yaml

# The source of the krew manifest. After a change here, run make krew-template.
krews:
  - name: rollplan
    homepage: "{{ .Env.HOMEPAGE }}"
    url_template: "{{ .Env.HOMEPAGE }}/releases/download/v{{ .Version }}/{{ .ArtifactName }}"
    short_description: Explain, preview and gate rollouts
    description: |
      Shows where the rollout of a Deployment, StatefulSet or DaemonSet is,
      which steps remain, why it is stuck, which pods really serve, and which
      revisions can be undone to without pulling an image. It also previews
      a change before it is applied, and gates a pipeline on a rollout.
      It changes nothing in the cluster.
    skip_upload: true
    # Required, but unused while skip_upload is set.
    repository:
      name: krew-index
