#!/bin/sh
# Packs a built slackhand as this system's release archive, with its checksum.
set -eu

binary=$1 folder=$2
version=$("$binary" version | cut -d' ' -f2)
name=slackhand_${version}_$(go env GOOS)_$(go env GOARCH).tar.gz

mkdir -p "$folder"
tar -czf "$folder/$name" -C "$(dirname "$0")/.." install.sh README.md LICENSE -C "$(dirname "$binary")" slackhand
cd "$folder"
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >checksums.txt
echo "$folder/$name"
