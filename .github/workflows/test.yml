name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Ubuntu keeps users from making the namespaces that Claude Code's sandbox and some tests need.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$HOME/go/bin" >> "$GITHUB_PATH"
      - run: .ci/run
        env:
          CHROMIUM: google-chrome

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: brew install git-lfs ripgrep tmux
      - run: make test
        env:
          CHROMIUM: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
