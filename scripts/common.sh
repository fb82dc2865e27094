# Sourced by the other scripts: installs packages into build/env and builds CMake targets.
# shellcheck shell=bash

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
prefix=$root/build/env
compilers=$prefix/bin

say() { printf 'orrery: %s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --output "$2" "$1"
  else
    wget --quiet --output-document "$2" "$1"
  fi || die "could not download $1. Put micromamba, mamba or conda on PATH and run this again."
}

fetch_micromamba() {
  local target=$1 platform=linux-64 expected actual
  [[ $(uname -m) == x86_64 ]] || platform=linux-$(uname -m)
  local releases=${MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases}
  local url=$releases/latest/download/micromamba-$platform
  say "no micromamba, mamba or conda on PATH; downloading $url"
  download "$url" "$target.part"
  download "$url.sha256" "$target.sha256"
  read -r expected _ <"$target.sha256" || true
  read -r actual _ < <(sha256sum "$target.part")
  if [[ $actual != "$expected" ]]; then
    rm -f "$target.part"
    die "$url does not match its published checksum, so it was not run."
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

package_manager() {
  local name own=$root/build/micromamba packaged=$root/../../bin/micromamba
  for name in micromamba mamba conda; do
    command -v "$name" && return
  done
  # In the conda package, $root is share/orrery.
  [[ $root == */share/orrery && -x $packaged ]] && echo "$packaged" && return
  [[ -x $own ]] || fetch_micromamba "$own"
  echo "$own"
}

# Waits until no other script is installing or building in this checkout.
lock_build_folder() {
  mkdir -p "$root/build"
  exec 9>"$root/build/lock"
  flock 9
}

unlock_build_folder() { exec 9>&-; }

# The optional parts go into $prefix/envs. A package manager would refuse a $prefix that is there,
# but is no environment.
make_environments_folder() {
  mkdir -p "$prefix/envs" "$prefix/conda-meta"
  touch "$prefix/conda-meta/history"
}

packages_of() { (cd "$root" && sed -sn '/^dependencies:/,$s/^  - //p' "$@"); }

# install_into FOLDER FILE... [-- PACKAGE...]: installs the environment files, and further packages.
install_into() {
  local folder=$1 files=() manager packages verb=install
  shift
  while (($#)) && [[ $1 != -- ]]; do files+=("$1") && shift; done
  manager=$(package_manager) || exit 1
  mapfile -t packages < <(packages_of "${files[@]}")
  [[ -d $folder/conda-meta ]] || verb=create
  "$manager" "$verb" --yes --prefix "$folder" --override-channels --channel conda-forge \
    "${packages[@]}" "${@:2}" >&2 </dev/null || die "the packages could not be installed."
  (cd "$root" && cp "${files[@]}" "$folder")
}

# install_packages_in FOLDER FILE...: installs the environment files, unless they are already there.
install_packages_in() {
  local folder=$1 file stale=false
  shift
  for file in "$@"; do
    cmp -s "$root/$file" "$folder/${file##*/}" || stale=true
  done
  $stale || return 0
  say "installing the packages of $* from conda-forge into $folder"
  install_into "$folder" "$@"
}

install_packages() { install_packages_in "$prefix" environment-compiler.yml environment.yml "$@"; }

# configure PRESET [CMAKE_ARGUMENT...]
configure() {
  local preset=$1 log=$root/build/configure.log
  shift
  say "configuring the $preset build"
  (cd "$root" && PATH=$prefix/bin:$PATH cmake --preset "$preset" "$@") >"$log" 2>&1 || {
    cat "$log" >&2
    exit 1
  }
}

# Sets up build/trainer, unless it is there for the same PyTorch.
configure_trainer() {
  local folder=$root/build/trainer python=${ORRERY_TORCH_PYTHON:-$prefix/envs/train/bin/python}
  [[ -f $folder/build.ninja ]] &&
    grep -qxF "TORCH_PYTHON:STRING=$python" "$folder/CMakeCache.txt" && return
  say "configuring the trainer"
  PATH=$compilers:$PATH cmake --fresh -S "$root/trainer" -B "$folder" -G Ninja \
    -DTORCH_PYTHON="$python" -DCMAKE_CXX_COMPILER="$compilers/g++" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$compilers/ccache;base_dir=$root" \
    -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$root/build/release/bin" >/dev/null ||
    die "the trainer could not be configured."
}

# build PRESET TARGET: silent when there is nothing to do.
build() {
  local folder=$root/build/$1
  [[ -f $folder/build.ninja ]] || configure "$1"
  PATH=$compilers:$PATH ninja -C "$folder" -j "$(nproc)" "$2" </dev/null 2>&1 |
    sed -uE '/^ninja: (Entering directory|no work to do)|Re-checking globbed/d' >&2 ||
    die "the build failed."
}
