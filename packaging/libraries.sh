# shellcheck shell=bash
# Provides the static libraries of a release. scripts/release sets ARCHITECTURE, MACHINE, FOLDER and SYSROOT.

# Runs apt-get with lists of its own and no package taken as installed, so it needs no root.
private_apt() {
  local home=$FOLDER/apt
  local options=(-qq -o Dir::Etc::SourceList="$home/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State="$home" -o Dir::State::Status=/dev/null -o Dir::Cache="$home" -o APT::Sandbox::User="$(id -un)"
    -o APT::Architecture="$ARCHITECTURE" -o APT::Architectures="$ARCHITECTURE")
  if [[ $1 == update ]]; then
    mkdir -p "$home"/{lists,archives}/partial
    # shellcheck disable=SC2016 # These are apt's own fields.
    apt-get indextargets --format '$(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u |
      sed 's/.*/deb &\ndeb-src &/' >"$home/sources.list"
  fi
  apt-get "${options[@]}" "$@" >/dev/null
}

# query FORMAT PACKAGE describes a package as the release has it.
query() { dpkg-query --admindir="$SYSROOT/var/lib/dpkg" -W -f "$1" "$2"; }

# Unpacks the present versions of these packages, and of all that they need, into SYSROOT.
make_sysroot() {
  local package
  private_apt update
  private_apt autoclean
  private_apt install -y --download-only --no-install-recommends "$@"
  rm -rf "$SYSROOT"
  mkdir -p "$SYSROOT/var/lib/dpkg"
  for package in "$FOLDER"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$SYSROOT"
    dpkg-deb --field "$package"
    printf 'Status: install ok installed\n\n'
  done >"$SYSROOT/var/lib/dpkg/status"
}

# archive NAME FLAGS FILE... makes libNAME.a of those files of libNAME-dev's source.
archive() (
  local archives=$FOLDER/archives source
  # shellcheck disable=SC2016 # These are dpkg's own fields.
  source=$(query '${source:Package}=${source:Version}' "lib$1-dev")
  [[ -f $archives/$source/done ]] && return
  say "Building a static $source"
  rm -rf "${archives:?}/$source" "$archives/lib$1.a"
  mkdir -p "$archives/$source"
  private_apt update
  cd "$archives/$source" && private_apt source "$source" && cd ./*/ || exit
  # shellcheck disable=SC2086 # The flags are several words.
  printf '%s\n' "${@:3}" |
    xargs -P "$(nproc)" -n 1 "$MACHINE-linux-gnu-g++" -std=c++17 -O2 -DNDEBUG -fstack-protector-strong -w -Iinclude $2 -c
  "$MACHINE-linux-gnu-ar" rcs "$archives/lib$1.a" ./*.o
  touch ../done
)

# Debian ships these only as shared libraries, so they are built from its sources, in the version of the headers.
build_archives() {
  archive fmt '' src/format.cc src/os.cc
  archive simdjson '-Isrc -DSIMDJSON_THREADS_ENABLED=1' src/simdjson.cpp
}
