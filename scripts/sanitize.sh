#!/usr/bin/env bash
# Run the kernels' tests under GCC's AddressSanitizer and UBSan, on both the vector and plain paths.
# Usage: scripts/sanitize.sh PYTHON, where PYTHON has the test dependencies.
set -euo pipefail

python="$(cd "$(dirname "$1")" && pwd)/$(basename "$1")"
copy="$(mktemp -d)"
trap 'rm -rf "$copy"' EXIT
cd "$(dirname "$0")/.."
git ls-files -z | xargs -0 cp --parents -t "$copy"
cd "$copy"

flags="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
CFLAGS="$flags" LDFLAGS="$flags" "$python" -m pip install --quiet --no-deps --target built .
cp built/music21_pulse/_kernels/*.so music21_pulse/_kernels/

# Python itself is not instrumented, so the runtime is preloaded and its leaks are not counted.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)"
export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTHONPATH="$copy"
tests=(
    tests/test_{engine,discovery,averaging,viewpoints,habits,memory,polyphony,played,pulse,storage}.py
    tests/test_{short_term,online_learner,ngram,chord_model,label_model,segmenter,similarity}.py
    tests/reading/test_midi.py
)
"$python" -m pytest --capture=sys "${tests[@]}"
MUSIC21_PULSE_PLAIN_C=1 "$python" -m pytest --capture=sys "${tests[@]}"
