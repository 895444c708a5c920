#!/bin/sh
# Run the tests of whole commands, devices and files on Windows' Python, under Wine. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
windows=${WINDOWS_FOLDER:-$PWD/.venv-windows}
uv=${UV:-.venv/bin/uv}

if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to fetch Python for Windows. Install it and run this again." >&2
    exit 1
fi
scripts/system-packages.sh wine wine64 binutils-mingw-w64-x86-64

if [ ! -f "$windows/python/python.exe" ]; then
    CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$windows/python" --platform win-64 \
        --channel conda-forge python=3.11 ucrt
fi
"$uv" pip install --quiet --target "$windows/python/Lib/site-packages" --python-version 3.11 \
    --python-platform x86_64-pc-windows-msvc --only-binary :all: \
    --requirements pyproject.toml hypothesis pillow-heif psutil pytest pytest-timeout pytest-xdist

# Wine 8 lacks a library that pydantic needs for one function, which an older library has under another name.
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$windows/random.def"
x86_64-w64-mingw32-ld --shared --entry 0 "$windows/random.def" -o "$windows/python/bcryptprimitives.dll"

# One test is left out because Wine makes no symbolic links.
[ $# -gt 0 ] || set -- tests/test_whole_commands.py tests/acquisition/test_contract.py \
    tests/imaging/test_image_files.py tests/imaging/test_output.py tests/imaging/test_tone_curve.py \
    --deselect tests/imaging/test_output.py::test_an_input_is_kept_under_any_name
# Wine's own C runtime lacks functions that numpy needs. loky's workers hang under Wine, so no test runs a batch.
export WINEPREFIX="$windows/wine" WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
export WINEPATH="$windows/python/Library/bin"
unset PYTHONPATH
# Wine's desktop process keeps the pipes of whoever first needs it, so that must not be a command under test.
start='import ctypes, sys, pytest; ctypes.windll.user32.GetDesktopWindow(); sys.exit(pytest.main())'
# Python under Wine starts only if its input and output are pipes.
status=$(mktemp)
trap 'rm -f "$status"' EXIT
{
    true | wine "$windows/python/python.exe" -c "$start" -p no:cacheprovider -m "soak or not soak" \
        --timeout 1200 "$@" 2>&1 &&
        echo 0 >"$status" || echo $? >"$status"
} | cat
exit "$(cat "$status")"
