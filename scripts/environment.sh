# Sourced by the other scripts. SPARKLINK_SPARK=spark3 selects Spark 3.5 in a second environment.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
spark=${SPARKLINK_SPARK:-spark4}
venv=$root/.venv
[ "$spark" = spark4 ] || venv=$root/.venv-$spark

# install EXTRA: makes the environment on first use, and again when pyproject.toml has changed.
install() {
  local stamp=$venv/.installed-$1
  cmp -s "$root/pyproject.toml" "$stamp" && return
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "sparklink needs Python 3.11 or later as python3." >&2
    exit 1
  fi
  echo "Installing sparklink into $venv ..." >&2
  [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --editable "$root[$spark,$1]" >&2
  cp "$root/pyproject.toml" "$stamp"
}
