#!/bin/sh
# Installs what pip cannot, and only where it is missing: system-packages.sh [venv] [pdf] [tests]
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

# install "APT PACKAGES" "DNF PACKAGES" "BREW PACKAGES"
install() {
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    # shellcheck disable=SC2086 # each list is several words
    if has apt-get; then
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1
    elif has dnf; then
        $sudo dnf install -y $2
    elif has brew; then
        brew install $3
    else
        echo "Install these with your system's package manager, and run make again: $2" >&2
        exit 1
    fi
}

for need in "$@"; do
    case $need in
    venv)
        "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || install python3-venv python3-pip python
        ;;
    pdf)
        .venv/bin/python -c 'from weasyprint.text.ffi import harfbuzz_subset; assert harfbuzz_subset' >/dev/null 2>&1 ||
            install "libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-dejavu-core" pango pango
        ;;
    tests)
        has pdftotext || install poppler-utils poppler-utils poppler
        has git || install git git git
        has chromium || has chromium-browser || has google-chrome || install chromium chromium chromium
        ;;
    esac
done
