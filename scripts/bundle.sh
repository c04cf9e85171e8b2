#!/usr/bin/env bash
# Packs all that benchmarks/gpu.py needs beyond torch and transformers, for a node with no network.
set -euo pipefail
archive=$(realpath "$1")
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
packages="$scratch/bundle/packages"

# These would bring torch, or libraries that only other commands use.
pip install --quiet --no-compile --target "$packages" --no-deps lemminflect lightning torchmetrics
# The node's Python may be as old as 3.12.
pip install --quiet --no-compile --target "$packages" --no-deps --ignore-requires-python .
pip install --quiet --no-compile --target "$packages" \
  anyascii cloudpickle confusable-homoglyphs hypothesis lightning-utilities loky pydantic pytest pytest-xdist threadpoolctl
cp -r benchmarks tests pyproject.toml "$scratch/bundle"
tar --create --auto-compress --exclude __pycache__ --file "$archive" --directory "$scratch" bundle
du -h "$archive"
