# shellcheck shell=bash
# Makes the tree of headers and static libraries that a release is built against. It is made of Debian's present
# packages, so a release has their security updates even if this machine does not.
# scripts/release sets ARCHITECTURE, TRIPLET, FOLDER and SYSROOT.

# Runs apt-get with lists of its own and no package taken as installed, so it needs no root.
private_apt() {
  apt-get -qq -o Dir::Etc::SourceList="$FOLDER/apt/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State="$FOLDER/apt" -o Dir::State::Status=/dev/null -o Dir::Cache="$FOLDER/apt" \
    -o APT::Architecture="$ARCHITECTURE" -o APT::Architectures="$ARCHITECTURE" \
    -o APT::Sandbox::User="$(id -un)" -o APT::Update::Error-Mode=any "$@" >/dev/null
}

# query FORMAT PACKAGE describes a package of the sysroot.
query() { dpkg-query --admindir="$SYSROOT/var/lib/dpkg" -W -f "$1" "$2"; }

# Unpacks these packages and all that they need, from the mirrors that this machine uses.
unpack_packages() {
  local package
  mkdir -p "$FOLDER"/apt/{lists,archives}/partial "$SYSROOT/var/lib/dpkg"
  # shellcheck disable=SC2016 # These are apt's own fields.
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u |
    sed 's/.*/deb &\ndeb-src &/' >"$FOLDER/apt/sources.list"
  [[ -s $FOLDER/apt/sources.list ]] || give_up "apt knows no Debian mirror yet. Run: sudo apt-get update"
  private_apt update
  private_apt install -y --download-only --no-install-recommends "$@"
  for package in "$FOLDER"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$SYSROOT"
    dpkg-deb --field "$package"
    printf 'Status: install ok installed\n\n'
  done >"$SYSROOT/var/lib/dpkg/status"
}

# build_library NAME FLAGS FILE... makes libNAME.a of those files of libNAME-dev's source.
build_library() (
  local source
  # shellcheck disable=SC2016 # These are dpkg's own fields.
  source=$(query '${source:Package}=${source:Version}' "lib$1-dev")
  say "Building a static $source"
  mkdir "$FOLDER/$1"
  cd "$FOLDER/$1" && private_apt source "$source" && cd ./*/ || exit
  # shellcheck disable=SC2086 # The flags are several words.
  printf '%s\n' "${@:3}" | xargs -P "$(nproc)" -n 1 \
    "$TRIPLET-g++" --sysroot="$SYSROOT" -std=c++17 -O2 -DNDEBUG -fstack-protector-strong -w -Iinclude $2 -c
  "$TRIPLET-ar" rcs "$SYSROOT/usr/lib/$TRIPLET/lib$1.a" ./*.o
)

# make_sysroot PACKAGE...
make_sysroot() {
  say "Fetching Debian's libraries for $ARCHITECTURE"
  unpack_packages "$@"
  # Debian ships these two only as shared libraries.
  build_library fmt '' src/format.cc src/os.cc
  build_library simdjson '-Isrc -DSIMDJSON_THREADS_ENABLED=1' src/simdjson.cpp
}
