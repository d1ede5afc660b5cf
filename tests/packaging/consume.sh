#!/bin/bash
# SPDX-License-Identifier: MIT OR GPL-2.0-only
# usage: consume.sh pkg-config|find-package|fetch-content=CHECKOUT ...
#
# Outside the checkout, links a program to the shared and to the static library in each of those
# ways, has it sign, and has OpenSSL verify. regrsa must be installed.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$(dirname "$0")/consumer" "$scratch"
cd "$scratch"

export REGRSA_BACKEND=process REGRSA_VAULT=$scratch/vault REGRSA_PASSPHRASE_FILE=$scratch/passphrase
openssl rand -hex 16 >passphrase
regrsa init --kdf-memory 1
regrsa keygen --bits 2048 -o key.sealed
regrsa pubkey key.sealed >public.pem

build_with_cmake() {
    cmake -S consumer -B out -G Ninja "$@"
    cmake --build out
}

# Without -r, read takes pkg-config's backslashes as the escapes that they are.
# shellcheck disable=SC2162
build_with_pkg_config() {
    local flags
    mkdir out
    read -a flags < <(pkg-config --cflags --libs regrsa)
    cc -o out/shared consumer/consumer.c "${flags[@]}"
    read -a flags < <(pkg-config --cflags --libs --static regrsa)
    cc -o out/static consumer/consumer.c "${flags[@]/#-lregrsa/-l:libregrsa.a}"
}

for way; do
    rm -rf out
    case $way in
    pkg-config) build_with_pkg_config ;;
    find-package) build_with_cmake ;;
    fetch-content=*)
        build_with_cmake "-DREGRSA_GIT_URL=file://${way#*=}" \
            "-DREGRSA_GIT_TAG=$(git -C "${way#*=}" rev-parse HEAD)" \
            -DCMAKE_DISABLE_FIND_PACKAGE_{GTest,benchmark,Python3}=ON --no-warn-unused-cli
        ;;
    esac
    [[ $(readelf -d out/shared) == *'[libregrsa.so.1]'* && $(readelf -d out/static) != *libregrsa* ]]
    for program in shared static; do
        openssl dgst -sha256 -binary public.pem | out/$program key.sealed >signature
        echo -n "$way, $program: "
        openssl dgst -sha256 -verify public.pem -signature signature public.pem
    done
done
