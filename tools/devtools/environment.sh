# Installs and activates the conda environment of the checkout at $root. Sourced by tools/dev.

prefix=$(realpath -m "$root/.env")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/opdock

# The stamp is written last, so it vouches for a complete installation. It holds the prefix, because an environment
# does not survive a move, and then the file that was installed.
stamp=$prefix/.opdock-stamp
wanted_stamp() { echo "$prefix" && cat "$root/environment.yml"; }
is_installed() { [[ -f $stamp && $(<"$stamp") == "$(wanted_stamp)" ]]; }

# run_installer create|update
run_installer() {
  local installer
  for installer in micromamba mamba conda; do
    if command -v "$installer" >/dev/null; then
      CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true CONDA_CHANNEL_PRIORITY=strict \
        "$installer" env "$1" --quiet --prefix "$prefix" --file "$root/environment.yml"
      return
    fi
  done

  if ! python3 -m pip --version >/dev/null 2>&1; then
    echo "tools/dev: set-up needs micromamba, mamba, conda, or python3 with pip on PATH"
    return 1
  fi
  local rattler=$root/build/rattler
  rm -rf "$rattler"
  python3 -m pip install --quiet --only-binary :all: --target "$rattler" 'py-rattler>=0.25,<0.31'
  PYTHONPATH=$rattler python3 -S "$root/tools/devtools/install_with_rattler.py" "$root/environment.yml" "$prefix"
  rm -rf "$rattler"
}

install_environment() (
  if is_installed; then return; fi
  if [[ -L $root/.env ]]; then
    echo "tools/dev: $prefix does not match environment.yml; it is left alone because .env is a link"
    [[ -x $prefix/bin/cmake ]]
    return
  fi

  exec 9<"$root/environment.yml"
  flock 9
  if is_installed; then return; fi # Another task did it while this one waited.

  echo "tools/dev: installing environment.yml into $prefix"
  if [[ -f $stamp && $(head -n 1 "$stamp") == "$prefix" ]]; then
    rm "$stamp"
    run_installer update
  else
    rm -rf "${prefix:?}/"
    run_installer create
  fi
  wanted_stamp >"$stamp"
)

activate_environment() {
  export PATH=$root/build/bin:$prefix/bin:$PATH CONDA_PREFIX=$prefix
  local script
  set +u
  for script in "$prefix"/etc/conda/activate.d/*.sh; do
    [[ ! -f $script ]] || source "$script"
  done
  set -u

  unset PYTHONHOME VIRTUAL_ENV
  export PYTHONPATH=$root/build/python PYTHONNOUSERSITE=1

  export CC=$prefix/bin/gcc CXX=$prefix/bin/g++
  export CMAKE_PREFIX_PATH=$root/build:$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}

  # No cache key holds the checkout's path or a file's date, so that clones share their results.
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_COMPILERCHECK=content
  export CCACHE_SLOPPINESS=locale OPDOCK_LINT_CACHE=$cache/clang-tidy MYPY_CACHE_DIR=$cache/mypy
}
