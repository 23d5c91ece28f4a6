# shellcheck shell=bash
# Set-up that the other scripts share. They source it from the project's root.

# Debian 12's usual Boost is too old.
BOOST=
grep -qsx VERSION_CODENAME=bookworm /etc/os-release && BOOST=1.81

BUILD_PACKAGES=(
  g++ cmake ninja-build ccache pkg-config "libboost$BOOST-dev" "libboost-url$BOOST-dev" libcli11-dev libfmt-dev
  libabsl-dev libbenchmark-dev libcjose-dev libgtest-dev libhiredis-dev libjansson-dev
  libprotozero-dev libre2-dev libseccomp-dev libsimdjson-dev libspdlog-dev libtomlplusplus-dev
  libsqlite3-dev libssl-dev libutf8proc-dev libyaml-cpp-dev libzstd-dev nlohmann-json3-dev tzdata
)

# A release fetches its own libraries.
# shellcheck disable=SC2034
RELEASE_PACKAGES=(g++ cmake ninja-build pkg-config dpkg-dev)

# shellcheck disable=SC2034
LINT_PACKAGES=(clang-format-19 clang-tidy-19 clang-19 jq lua-check shellcheck)

say() { printf '%s\n' "$*" >&2; }

# Without apt, packages can be neither checked nor installed. So they are noted, and named once something fails.
has_apt() { command -v apt-get >/dev/null; }
NOTED_PACKAGES=()
MISSING_PROGRAMS=()

# give_up CAUSE
give_up() {
  say "$1"
  if ! has_apt; then
    say "This system has no apt-get, so install what Debian calls: $(printf '%s\n' "${NOTED_PACKAGES[@]}" | sort -u | paste -sd ' ')"
    say "CONTRIBUTING.md names each library and its least version."
  fi
  exit 1
}

# Installs those of these Debian packages that are missing. Only this needs root.
need_packages() {
  local package missing=() as_root=()
  if ! has_apt; then
    NOTED_PACKAGES+=("$@")
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID == 0)); then
    say "Installing: ${missing[*]}"
  elif command -v sudo >/dev/null; then
    say "Using sudo to install these missing packages, and for nothing else: ${missing[*]}"
    as_root=(sudo)
  else
    say "Packages are missing, and sudo is too. As root, run: apt-get install ${missing[*]}"
    exit 1
  fi
  "${as_root[@]}" apt-get update -qq >&2 </dev/null
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# need_program PROGRAM PACKAGE... installs the packages unless the program is there, from whatever source.
need_program() {
  PATH=$PATH:/usr/sbin command -v "$1" >/dev/null && return
  need_packages "${@:2}"
  has_apt || MISSING_PROGRAMS+=("$1")
}

# need_node_modules FOLDER installs its locked npm packages.
need_node_modules() {
  local stamp=$1/node_modules/.installed-lock
  need_program node nodejs
  need_program npm npm ca-certificates
  ((${#MISSING_PROGRAMS[@]} == 0)) || give_up "These programs are missing: ${MISSING_PROGRAMS[*]}"
  cmp -s "$1/package-lock.json" "$stamp" && return
  (cd "$1" && npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error >&2 </dev/null)
  cp "$1/package-lock.json" "$stamp"
}

# Makes console/dist, for CMake to embed, unless its sources are as they were.
build_console() {
  local sources stamp=console/node_modules/.built-from
  need_node_modules console
  sources=$(find console \( -name node_modules -o -name dist -o -name schema.d.ts \) -prune -o -type f -exec sha256sum {} + | sort)
  [[ -f console/dist/index.html && -f $stamp && $(<"$stamp") == "$sources" ]] && return
  (cd console && npm run --silent build >&2 </dev/null)
  echo "$sources" >"$stamp"
}

folder_of() { if [[ $1 == release ]]; then echo build; else echo "build-$1"; fi; }

# build PRESET [TARGET]. Its output goes to standard error, as standard output may belong to an MCP client.
build() {
  local folder
  folder=$(folder_of "$1")
  need_packages "${BUILD_PACKAGES[@]}"
  build_console
  if [[ ! -f $folder/build.ninja || -n ${CALLGATE_WERROR:-} ]]; then
    cmake --preset "$1" --log-level=WARNING -DCALLGATE_WERROR="${CALLGATE_WERROR:-OFF}" >&2 ||
      give_up "CMake could not set up the build."
  fi
  cmake --build "$folder" --parallel "$(nproc)" --target "${2:-all}" >&2 </dev/null
}
