# Publishes the site. In the repository's settings, set Pages > Source to GitHub Actions.
name: site

on:
  push:
    branches: [main]
  workflow_dispatch:

concurrency:
  group: site

permissions: {}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - uses: actions/configure-pages@v6
        id: pages
      - run: make site ARGS="--repository $GITHUB_REPOSITORY --revision $GITHUB_SHA --address $ADDRESS"
        env:
          ADDRESS: ${{ steps.pages.outputs.base_url }}
      - uses: actions/upload-pages-artifact@v5
      - uses: actions/upload-artifact@v7
        with:
          name: copies
          path: _site/download

  # Colab and Binder open notebooks from a branch, not from Pages. This one holds only the copies.
  copies:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: copies
      - name: Replace the branch lcrlib-hosted
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --quiet --initial-branch lcrlib-hosted
          git add .
          git -c user.name="$GITHUB_ACTOR" -c user.email= commit --quiet -m "Copy the notebooks of $GITHUB_SHA"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" lcrlib-hosted

  deploy:
    needs: copies
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v5
        id: deployment
