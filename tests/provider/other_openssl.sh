#!/bin/bash
# SPDX-License-Identifier: MIT OR GPL-2.0-only
# Builds the project against another OpenSSL, from conda-forge, and runs the tests that use it.
#
#   other_openssl.sh VERSION SOURCE-DIRECTORY BUILD-DIRECTORY [CMAKE-OPTION]...
set -euo pipefail

version=$1 source=$2 build=$3
shift 3
prefix=${REGRSA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/regrsa}/openssl-$version

skip() {
    echo "skipped: $1"
    exit 77
}

if [[ ! -x $prefix/bin/openssl ]]; then
    command -v micromamba >/dev/null || skip "fetching OpenSSL $version needs micromamba"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "openssl=$version" || skip "OpenSSL $version could not be fetched"
fi

# Unoptimised, to build quickly: nothing here depends on speed.
cmake -S "$source" -B "$build" --log-level=WARNING "$@" -DREGRSA_BUILD_TESTS=ON \
    -DCMAKE_BUILD_TYPE=None -DOPENSSL_ROOT_DIR="$prefix" \
    -DREGRSA_OPENSSL_COMMAND="$prefix/bin/openssl"
targets=(regrsa_cli regrsa_provider provider_host provider_exit_with_live_keys provider_sanitized
    regrsa_handshakes)
tests='provider\.(commands|host)'
if [[ ${REGRSA_TEST_FULL:-} == 1 ]]; then
    # What libcrypto leaves on the heap differs from one version to the next.
    targets+=(provider_test_programs library_call rr_scan)
    tests+='|provider\.(api|setup)|lib\.leftovers'
fi
cmake --build "$build" --target "${targets[@]}"
ldd "$build/tests/provider/provider_host" | grep -F "$prefix/lib/libcrypto"
ctest --test-dir "$build" --output-on-failure --no-tests=error -R "^($tests)$"
