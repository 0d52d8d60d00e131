# Sourced by the scripts beside it. Moves to the top of the checkout.

cd "$(dirname "$0")/.."
tools=$PWD/.tools
built=${CARGO_TARGET_DIR:-target}
[[ $built == /* ]] || built=$PWD/$built

# python_tools NAME: installs scripts/requirements-NAME.txt into .tools/NAME, unless it is there.
python_tools() {
    local pins=scripts/requirements-$1.txt folder=$tools/$1
    # A virtual environment stops working when the checkout moves, so the stamp has its path too.
    local stamp="$folder $(cat "$pins")"
    if [ "$(cat "$folder/stamp" 2>/dev/null)" = "$stamp" ] && "$folder/bin/python" -c ''; then
        return
    fi
    echo "installing $pins into .tools/$1" >&2
    if ! python3 -m venv --clear "$folder"; then
        echo "this needs Python 3.11 or later with venv (Debian: apt install python3-venv)" >&2
        exit 2
    fi
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$pins"
    echo "$stamp" >"$folder/stamp"
}

# The fuzz crate builds with the versions that socc itself is locked to.
lock_fuzz_crate() {
    cp Cargo.lock tests/fuzz/Cargo.lock
}

# install_wheel VENV OPTION...: builds the wheel with that environment's maturin, installs it there,
# and sets `wheel` to its path.
install_wheel() {
    rm -rf "$1/wheel"
    "$1/bin/maturin" build --quiet --out "$1/wheel" "${@:2}"
    wheel=$(echo "$1"/wheel/*.whl)
    "$1/bin/pip" install --quiet --disable-pip-version-check --force-reinstall "$wheel"
}

# Installs the playground's locked npm packages, unless they are there.
page_tools() {
    local folder=src/web/page
    cmp --silent $folder/package-lock.json $folder/node_modules/stamp && return
    if ! command -v npm >/dev/null; then
        echo "the playground needs Node.js 20 or later with npm" >&2
        exit 2
    fi
    echo "installing $folder/package-lock.json" >&2
    npm --prefix $folder ci --loglevel error --ignore-scripts --no-audit --no-fund >&2
    cp $folder/package-lock.json $folder/node_modules/stamp
}
