# A job for each model and target. The repository holds release.sh, quantc.toml, the models, the
# images, and quantc's .deb for Debian 12 under tools/.
name: models
on: [push, pull_request]

jobs:
  release:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        model: [resnet50, mobilenet_v2]
        target: [x86, arm]
    env:
      MODEL: ${{ matrix.model }}
      TARGETS: ${{ matrix.target }}
    steps:
      - run: apt-get update && apt-get install -y git git-lfs g++-aarch64-linux-gnu
      - uses: actions/checkout@v4
        with:
          lfs: true
      - run: apt-get install -y ./tools/quantc_*.deb
      - uses: actions/cache@v4
        with:
          path: calibration
          key: calibration-${{ matrix.model }}-${{ hashFiles('models/**', 'photos/**', 'quantc.toml') }}
      - run: ./release.sh "models/$MODEL.onnx"
      - if: always()
        run: test ! -f accuracy.md || cat accuracy.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.model }}-${{ matrix.target }}
          path: dist
