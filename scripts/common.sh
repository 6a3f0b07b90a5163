# shellcheck shell=bash
# Set-up and bookkeeping that the scripts share. Sourcing this moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian's own, since that is the one that sees the python3-* packages.
export PYTHON=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1
TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/mpig

# What it takes to build mpig and run the demo.
PACKAGES=(
    build-essential cmake pkg-config python3 tzdata libbz2-dev libcurl4-openssl-dev libdeflate-dev
    libgmp-dev libisal-dev liblzma-dev libmongoc-dev libpcre2-dev libreadline-dev libsnappy-dev
    libssl-dev libunistring-dev libxml2-dev libxxhash-dev libzstd-dev zlib1g-dev
)

say() {
    printf '\n== %s\n' "$*" >&2
}

# in_turn COMMAND...: for an installer, since scripts may run side by side.
in_turn() {
    mkdir -p "$TOOLS"
    flock --close "$TOOLS/lock" "$@"
}

# install_packages [NAME...]: installs whichever of PACKAGES and these others are missing.
# shellcheck disable=SC2120
install_packages() {
    set -- "${PACKAGES[@]}" "$@"
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
        return
    fi
    local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    say "Installing ${missing[*]}"
    in_turn "${as_root[@]}" apt-get update -qq
    in_turn "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# install_from_conda NAME PACKAGE...: keeps these conda-forge packages in $TOOLS/NAME.
install_from_conda() {
    local prefix=$TOOLS/$1 conda
    shift
    [[ ! -s $prefix/conda-meta/history ]] || return 0
    for conda in micromamba mamba conda; do
        command -v "$conda" >/dev/null || continue
        say "Installing $* into $prefix"
        in_turn "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" && return
        rm -rf "$prefix"
    done
    say "Cannot install $*. That needs micromamba, mamba or conda, and access to conda-forge:" \
        "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    return 1
}

use_mongodb_7() {
    install_from_conda mongodb mongodb=7.0 mongo-tools && PATH=$TOOLS/mongodb/bin:$PATH
}

use_spark() {
    [[ -n ${MPIG_SPARK:-} ]] ||
        { install_from_conda spark pyspark=4.1 openjdk=17 && export MPIG_SPARK=$TOOLS/spark; }
}

use_mongodb_schema() {
    command -v npm >/dev/null || install_packages npm
    export NODE_PATH=$TOOLS/npm/node_modules
    [[ -d $NODE_PATH/mongodb-schema ]] ||
        npm install --silent --ignore-scripts --prefix "$TOOLS/npm" mongodb-schema@12 mongodb@6
}

# configure FOLDER [CMAKE_OPTION...]: for an optimised build. Under CI, warnings are errors.
configure() {
    cmake -S . -B "$@" -DCMAKE_BUILD_TYPE=Release -DMPIG_WERROR="${CI:+ON}" \
        -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF --log-level=WARNING --no-warn-unused-cli
}

# build FOLDER TARGET...
build() {
    local folder=$1
    shift
    say "Building $* in $folder/"
    cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}

passed=0 failed=0 skipped=0

# count_in SUMMARY WORD: the number before WORD, or 0.
count_in() {
    [[ $1 =~ ([0-9]+)\ $2 ]] && echo "${BASH_REMATCH[1]}" || echo 0
}

# check TITLE COMMAND...: runs the command, and adds the counts in its last line to the tally.
# One that gives no counts is one test.
check() {
    say "$1"
    shift
    local log status=0 summary passes failures skips
    log=$(mktemp)
    "$@" 2>&1 | tee "$log" || status=$?
    summary=$(tail -n 1 "$log")
    rm "$log"
    passes=$(count_in "$summary" passed)
    failures=$(($(count_in "$summary" failed) + $(count_in "$summary" error)))
    skips=$(count_in "$summary" skipped)
    ((status == 0 || failures > 0)) || failures=1
    ((passes + failures + skips > 0)) || passes=1
    passed=$((passed + passes)) failed=$((failed + failures)) skipped=$((skipped + skips))
}

# Prints the tally, and fails if anything did.
report() {
    printf '\n%d passed, %d failed' "$passed" "$failed"
    ((skipped == 0)) || printf ', %d skipped' "$skipped"
    echo
    ((failed == 0))
}
